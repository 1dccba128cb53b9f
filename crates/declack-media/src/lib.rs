//! Reads and writes the audio and video files that declack cleans.
