//! Microphones, sound servers and live sessions for declack.
