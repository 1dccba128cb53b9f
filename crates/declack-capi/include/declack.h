/* declack removes keystrokes, knocks and background noise from speech.
 *
 * Samples are interleaved floats in -1 to 1, at 8 to 192 kHz. A frame is one sample per channel.
 *
 * A function that can fail returns a DeclackStatus, and declack_last_error() says why. A null
 * pointer is an error unless its function says otherwise. Any other pointer must be live, and
 * point to as many elements as stated. An object may move between threads; one that is passed
 * without `const` must not be in use on another thread.
 *
 * Generated from the crate's source by cbindgen. Do not edit. */

#ifndef DECLACK_H
#define DECLACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// No stored profile is larger.
#define DECLACK_PROFILE_MAX_BYTES 1000000

// How a call ended.
typedef enum {
  DECLACK_STATUS_OK = 0,
  // A pointer that is needed was null.
  DECLACK_STATUS_NULL_POINTER = 1,
  // A rate, channel count, length, method or control is out of range.
  DECLACK_STATUS_BAD_ARGUMENT = 2,
  // The bytes are not a profile that this version reads.
  DECLACK_STATUS_BAD_PROFILE = 3,
  // The recording is silent, has too few hits, or is mostly speech.
  DECLACK_STATUS_CANNOT_LEARN = 4,
  // The caller's buffer is too small.
  DECLACK_STATUS_BUFFER_TOO_SMALL = 5,
  // A fault in declack. Free the object that was in use.
  DECLACK_STATUS_INTERNAL_ERROR = 6,
} DeclackStatus;

// What comes out.
typedef enum {
  DECLACK_OUTPUT_CLEANED = 0,
  // What was taken out: the input minus the cleaned signal.
  DECLACK_OUTPUT_REMOVED = 1,
  // The input, with the stream's delay.
  DECLACK_OUTPUT_BYPASS = 2,
} DeclackOutput;

// Whether channels are cleaned together, so that what is left of the noise holds still.
typedef enum {
  // Together while they hear one scene, and apart while they hear different things.
  DECLACK_LINK_AUTO = 0,
  DECLACK_LINK_TOGETHER = 1,
  DECLACK_LINK_APART = 2,
} DeclackLink;

// Cleans recordings of any length, one after another, with no delay. It allocates as it goes, so
// it is not for an audio thread.
typedef struct DeclackCleaner DeclackCleaner;

// A method, taught noises and controls. Wherever one is read, null means the defaults.
typedef struct DeclackConfig DeclackConfig;

// A taught noise. It never changes, so threads may share one.
typedef struct DeclackProfile DeclackProfile;

// A method and profiles, ready to take over in a running stream.
typedef struct DeclackReplacement DeclackReplacement;

// Cleans audio as it arrives. Only making and freeing one allocate or lock, so the other
// `declack_stream_` functions are safe on an audio thread.
typedef struct DeclackStream DeclackStream;

// A keystroke or knock that was removed.
typedef struct {
  // Seconds from the start of the recording.
  double start;
  double end;
  // The level of what was removed at its loudest, in dBFS.
  float level_db;
} DeclackHit;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Cleans a whole clip in place, with no delay. After a failure the samples are unchanged.
DeclackStatus declack_clean(float *samples,
                            size_t frames,
                            uint32_t rate,
                            size_t channels,
                            const DeclackConfig *config);

// After a failure `*cleaner` is null.
DeclackStatus declack_cleaner_new(uint32_t rate,
                                  size_t channels,
                                  const DeclackConfig *config,
                                  DeclackCleaner **cleaner);

// Null is allowed.
void declack_cleaner_free(DeclackCleaner *cleaner);

// Takes the next frames of the recording, and leaves the next `*ready` frames of output at the
// start of `samples`. At first those are fewer, or none.
DeclackStatus declack_cleaner_process(DeclackCleaner *cleaner,
                                      float *samples,
                                      size_t frames,
                                      size_t *ready);

// Ends the recording, and points `*samples` at the last `*frames` frames of output. They are the
// cleaner's, and last until it finishes again or is freed.
DeclackStatus declack_cleaner_finish(DeclackCleaner *cleaner,
                                     const float **samples,
                                     size_t *frames);

// Points `*hits` at the `*count` hits of the last recording that was finished. They last until
// the cleaner finishes again or is freed.
DeclackStatus declack_cleaner_hits(const DeclackCleaner *cleaner,
                                   const DeclackHit **hits,
                                   size_t *count);

// The defaults: nothing taught, no limit, and the best method for the use, which is "studio" for a
// clip or a cleaner and "neural" for a stream. Never null.
DeclackConfig *declack_config_new(void);

// Null is allowed. Streams made from the configuration stay valid.
void declack_config_free(DeclackConfig *config);

// Picks a method by the name that `declack clean --method` takes.
DeclackStatus declack_config_set_method(DeclackConfig *config, const char *name);

// Adds a taught noise. The configuration keeps its own copy, so `profile` may be freed.
DeclackStatus declack_config_add_profile(DeclackConfig *config, const DeclackProfile *profile);

// `limit_db` is the most that anything is turned down: INFINITY for no limit, 0 to change nothing.
// `keep_background` removes transients only. `output` is a DeclackOutput. The first two are checked
// against the method when the configuration is used.
DeclackStatus declack_config_set_controls(DeclackConfig *config,
                                          float limit_db,
                                          bool keep_background,
                                          uint32_t output);

// The method "studio" keeps music unless this is set.
DeclackStatus declack_config_set_remove_music(DeclackConfig *config, bool remove_music);

// How readily a sound is taken for a hit: from 0 to 1, and 0.5 by default. It is checked when the
// configuration is used.
DeclackStatus declack_config_set_sensitivity(DeclackConfig *config, float sensitivity);

// `link` is a DeclackLink.
DeclackStatus declack_config_set_link(DeclackConfig *config, uint32_t link);

// This and the next three change a running stream's controls, without a click. Their arguments are
// those of the `declack_config_` functions above.
DeclackStatus declack_stream_set_controls(DeclackStream *stream,
                                          float limit_db,
                                          bool keep_background,
                                          uint32_t output);

DeclackStatus declack_stream_set_remove_music(DeclackStream *stream, bool remove_music);

DeclackStatus declack_stream_set_sensitivity(DeclackStream *stream, float sensitivity);

DeclackStatus declack_stream_set_link(DeclackStream *stream, uint32_t link);

// Learns a noise from about ten seconds of it without speech. After a failure `*profile` is null.
DeclackStatus declack_learn(const float *samples,
                            size_t frames,
                            uint32_t rate,
                            size_t channels,
                            DeclackProfile **profile);

// Reads the content of a `.declack` file. After a failure `*profile` is null.
DeclackStatus declack_profile_from_bytes(const uint8_t *bytes,
                                         size_t size,
                                         DeclackProfile **profile);

// Writes the content of a `.declack` file to `bytes`, and its length to `*size`. If `capacity` is
// too small, only `*size` is written; to ask for the size, pass null and 0.
DeclackStatus declack_profile_to_bytes(const DeclackProfile *profile,
                                       uint8_t *bytes,
                                       size_t capacity,
                                       size_t *size);

// Null is allowed.
void declack_profile_free(DeclackProfile *profile);

// Why this thread's last failed call failed, in English. Never null. The text lasts until the
// thread's next failure.
const char *declack_last_error(void);

// After a failure `*stream` is null.
DeclackStatus declack_stream_new(uint32_t rate,
                                 size_t channels,
                                 const DeclackConfig *config,
                                 DeclackStream **stream);

// Null is allowed.
void declack_stream_free(DeclackStream *stream);

// The fixed delay, in frames. For a recording, a DeclackCleaner removes it.
DeclackStatus declack_stream_latency(const DeclackStream *stream, size_t *frames);

// Cleans any number of frames in place. With 0 frames, `samples` may be null.
DeclackStatus declack_stream_process(DeclackStream *stream, float *samples, size_t frames);

// As `declack_stream_process`, with a separate buffer for each of the stream's channels.
DeclackStatus declack_stream_process_planar(DeclackStream *stream,
                                            float *const *buffers,
                                            size_t frames);

// Cleans one channel's buffer in place, apart from the other channels whatever the DeclackLink.
DeclackStatus declack_stream_process_channel(DeclackStream *stream,
                                             size_t channel,
                                             float *samples,
                                             size_t frames);

// Prepares a change of profiles, away from the audio thread. The rate and channels must be the
// stream's, and the method must have its latency. After a failure `*replacement` is null.
DeclackStatus declack_replacement_new(uint32_t rate,
                                      size_t channels,
                                      const DeclackConfig *config,
                                      DeclackReplacement **replacement);

// Null is allowed.
void declack_replacement_free(DeclackReplacement *replacement);

// Runs the replacement beside the stream for a second, then fades to it. The stream's controls
// stay. `replacement` is left holding what the stream no longer needs: free it, away from the
// audio thread, whenever you like.
DeclackStatus declack_stream_replace(DeclackStream *stream, DeclackReplacement *replacement);

// Forgets the audio so far, as before an unrelated recording.
DeclackStatus declack_stream_reset(DeclackStream *stream);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* DECLACK_H */
