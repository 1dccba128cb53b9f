/* What the header promises, checked from C. Standard input is a mono lesson: raw floats at 16 kHz.
 * .ci/embed.sh builds and runs this. */
#include <declack.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RATE 16000
#define EXPECT(condition)                                                                  \
    if (!(condition)) {                                                                    \
        fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, declack_last_error()); \
        exit(EXIT_FAILURE);                                                                \
    }
#define OK(call) EXPECT((call) == DECLACK_STATUS_OK)
#define FAILS(call, status, words) EXPECT((call) == DECLACK_STATUS_##status && strstr(declack_last_error(), words))

static float lesson[30 * RATE], first[30 * RATE], second[30 * RATE];
static uint8_t bytes[DECLACK_PROFILE_MAX_BYTES], again[DECLACK_PROFILE_MAX_BYTES];
static size_t frames;

static DeclackProfile *profiles_round_trip(void) {
    DeclackProfile *learnt, *loaded;
    size_t size, size_again;
    OK(declack_learn(lesson, frames, RATE, 1, &learnt));
    FAILS(declack_profile_to_bytes(learnt, NULL, 0, &size), BUFFER_TOO_SMALL, "capacity");
    FAILS(declack_profile_to_bytes(learnt, bytes, size - 1, &size), BUFFER_TOO_SMALL, "capacity");
    FAILS(declack_profile_to_bytes(learnt, NULL, size, &size), NULL_POINTER, "bytes");
    OK(declack_profile_to_bytes(learnt, bytes, size, &size));
    OK(declack_profile_from_bytes(bytes, size, &loaded));
    OK(declack_profile_to_bytes(loaded, again, sizeof again, &size_again));
    EXPECT(size == size_again && memcmp(bytes, again, size) == 0);
    declack_profile_free(loaded);

    EXPECT(declack_profile_from_bytes(bytes, size / 2, &loaded) == DECLACK_STATUS_BAD_PROFILE && !loaded);
    EXPECT(declack_learn(first, frames, RATE, 1, &loaded) == DECLACK_STATUS_CANNOT_LEARN && !loaded);
    return learnt;
}

static void a_stream_is_the_clip_delayed(DeclackConfig *config) {
    DeclackStream *stream;
    size_t latency, size = frames * sizeof(float);
    OK(declack_stream_new(RATE, 1, config, &stream));
    OK(declack_config_set_method(config, "neural"));
    OK(declack_clean(memcpy(first, lesson, size), frames, RATE, 1, config));
    EXPECT(memcmp(first, lesson, size) != 0);
    OK(declack_stream_latency(stream, &latency));

    OK(declack_stream_process(stream, memcpy(second, lesson, size), frames));
    EXPECT(memcmp(first, second + latency, size - latency * sizeof(float)) == 0);
    OK(declack_stream_reset(stream));
    OK(declack_stream_process_channel(stream, 0, memcpy(second, lesson, size), frames));
    EXPECT(memcmp(first, second + latency, size - latency * sizeof(float)) == 0);

    OK(declack_stream_set_controls(stream, INFINITY, false, DECLACK_OUTPUT_BYPASS));
    OK(declack_stream_process(stream, memcpy(second, lesson, size), frames));
    for (size_t i = RATE; i + latency < frames; i++) EXPECT(fabsf(second[i + latency] - lesson[i]) < 1e-6f);
    declack_stream_free(stream);
}

static void a_cleaner_gives_the_clip_and_its_hits(const DeclackConfig *config) {
    DeclackCleaner *cleaner;
    const DeclackHit *hits;
    const float *rest;
    size_t done = 0, ready, count;
    OK(declack_clean(memcpy(first, lesson, sizeof lesson), frames, RATE, 1, config));
    OK(declack_cleaner_new(RATE, 1, config, &cleaner));
    for (size_t at = 0; at < frames; at += 333, done += ready) {
        size_t length = frames - at < 333 ? frames - at : 333;
        OK(declack_cleaner_process(cleaner, memcpy(second, lesson + at, length * sizeof(float)), length, &ready));
        EXPECT(memcmp(first + done, second, ready * sizeof(float)) == 0);
    }
    FAILS(declack_cleaner_process(cleaner, second, 9, NULL), NULL_POINTER, "ready");
    FAILS(declack_cleaner_finish(cleaner, NULL, &ready), NULL_POINTER, "samples");
    OK(declack_cleaner_finish(cleaner, &rest, &ready));
    EXPECT(done + ready == frames && memcmp(first + done, rest, ready * sizeof(float)) == 0);
    OK(declack_cleaner_hits(cleaner, &hits, &count));
    /* The lesson has three hits a second, from half a second on. */
    EXPECT(count > 20 && fabs(hits[0].start - 0.5) < 0.03 && hits[0].end < hits[1].start);
    EXPECT(hits[0].level_db > -35 && hits[0].level_db < -15);
    declack_cleaner_free(cleaner);
}

static void a_stream_takes_a_new_profile(const DeclackConfig *config) {
    DeclackStream *running, *taught;
    DeclackReplacement *replacement;
    OK(declack_stream_new(RATE, 1, NULL, &running));
    OK(declack_stream_new(RATE, 1, config, &taught));
    OK(declack_replacement_new(RATE, 1, config, &replacement));
    OK(declack_stream_process(running, memcpy(first, lesson, sizeof lesson), RATE));
    OK(declack_stream_replace(running, replacement));
    FAILS(declack_stream_replace(running, replacement), BAD_ARGUMENT, "already");
    declack_replacement_free(replacement);
    OK(declack_stream_process(running, memcpy(first, lesson, sizeof lesson), 3 * RATE));
    OK(declack_stream_process(taught, memcpy(second, lesson, sizeof lesson), 3 * RATE));
    EXPECT(memcmp(first + 2 * RATE, second + 2 * RATE, RATE * sizeof(float)) == 0);
    declack_stream_free(running);
    declack_stream_free(taught);
}

static bool planar_is_interleaved(DeclackStream *stream, DeclackLink planar_link) {
    float *const buffers[] = {second, second + RATE};
    for (size_t i = 0; i < 2 * RATE; i++) buffers[i % 2][i / 2] = first[i] = lesson[i];
    OK(declack_stream_reset(stream));
    OK(declack_stream_process(stream, first, RATE));
    OK(declack_stream_reset(stream));
    OK(declack_stream_set_link(stream, planar_link));
    OK(declack_stream_process_planar(stream, buffers, RATE));
    for (size_t i = 0; i < 2 * RATE; i++)
        if (buffers[i % 2][i / 2] != first[i]) return false;
    return true;
}

static void planar_buffers_are_linked_as_interleaved_ones_are(void) {
    DeclackConfig *config = declack_config_new();
    DeclackStream *stream;
    OK(declack_config_set_link(config, DECLACK_LINK_TOGETHER));
    OK(declack_config_set_remove_music(config, true));
    OK(declack_config_set_sensitivity(config, 2));
    OK(declack_config_set_controls(config, INFINITY, false, DECLACK_OUTPUT_CLEANED));
    FAILS(declack_stream_new(RATE, 2, config, &stream), BAD_ARGUMENT, "sensitivity");
    OK(declack_config_set_sensitivity(config, 1));
    OK(declack_stream_new(RATE, 2, config, &stream));
    OK(declack_stream_set_remove_music(stream, false));
    EXPECT(planar_is_interleaved(stream, DECLACK_LINK_TOGETHER));
    EXPECT(!planar_is_interleaved(stream, DECLACK_LINK_APART));
    declack_stream_free(stream);
    declack_config_free(config);
}

static void cleaned_and_removed_make_the_input(DeclackConfig *config) {
    OK(declack_config_set_method(config, "omlsa"));
    OK(declack_config_set_controls(config, 6, false, DECLACK_OUTPUT_CLEANED));
    OK(declack_clean(memcpy(first, lesson, sizeof lesson), frames / 2, RATE, 2, config));
    OK(declack_config_set_controls(config, 6, false, DECLACK_OUTPUT_REMOVED));
    OK(declack_clean(memcpy(second, lesson, sizeof lesson), frames / 2, RATE, 2, config));
    for (size_t i = 0; i < frames / 2 * 2; i++) EXPECT(fabsf(first[i] + second[i] - lesson[i]) < 1e-6f);
}

static void null_pointers_are_errors(DeclackConfig *config, DeclackStream *stream, DeclackProfile *profile) {
    DeclackProfile *made;
    size_t size;
    FAILS(declack_config_set_method(NULL, "graph"), NULL_POINTER, "config");
    FAILS(declack_config_set_method(config, NULL), NULL_POINTER, "name");
    FAILS(declack_config_add_profile(NULL, profile), NULL_POINTER, "config");
    FAILS(declack_config_add_profile(config, NULL), NULL_POINTER, "profile");
    FAILS(declack_config_set_controls(NULL, 6, false, 0), NULL_POINTER, "config");
    FAILS(declack_learn(NULL, frames, RATE, 1, &made), NULL_POINTER, "samples");
    FAILS(declack_learn(lesson, frames, RATE, 1, NULL), NULL_POINTER, "profile");
    FAILS(declack_profile_from_bytes(NULL, 9, &made), NULL_POINTER, "bytes");
    FAILS(declack_profile_from_bytes(bytes, 9, NULL), NULL_POINTER, "profile");
    FAILS(declack_profile_to_bytes(NULL, bytes, 9, &size), NULL_POINTER, "profile");
    FAILS(declack_profile_to_bytes(profile, bytes, 9, NULL), NULL_POINTER, "size");
    FAILS(declack_clean(NULL, 9, RATE, 1, NULL), NULL_POINTER, "samples");
    FAILS(declack_stream_new(RATE, 1, NULL, NULL), NULL_POINTER, "stream");
    FAILS(declack_stream_latency(NULL, &size), NULL_POINTER, "stream");
    FAILS(declack_stream_latency(stream, NULL), NULL_POINTER, "frames");
    FAILS(declack_stream_process(NULL, first, 9), NULL_POINTER, "stream");
    FAILS(declack_stream_process(stream, NULL, 9), NULL_POINTER, "samples");
    FAILS(declack_stream_process_channel(NULL, 0, first, 9), NULL_POINTER, "stream");
    FAILS(declack_stream_process_channel(stream, 0, NULL, 9), NULL_POINTER, "samples");
    FAILS(declack_stream_set_controls(NULL, 6, false, 0), NULL_POINTER, "stream");
    FAILS(declack_stream_reset(NULL), NULL_POINTER, "stream");
    FAILS(declack_stream_process_planar(stream, NULL, 9), NULL_POINTER, "buffers");
    FAILS(declack_stream_replace(stream, NULL), NULL_POINTER, "replacement");
    FAILS(declack_cleaner_process(NULL, first, 9, &size), NULL_POINTER, "cleaner");
    OK(declack_stream_process(stream, NULL, 0));
    declack_cleaner_free(NULL);
    declack_replacement_free(NULL);
    declack_config_free(NULL);
    declack_profile_free(NULL);
    declack_stream_free(NULL);
}

static void bad_arguments_are_errors(DeclackConfig *config, DeclackStream *stream) {
    DeclackStream *made = stream;
    DeclackProfile *profile;
    char long_name[2000] = {0};
    FAILS(declack_stream_new(123, 1, NULL, &made), BAD_ARGUMENT, "123");
    EXPECT(made == NULL);
    FAILS(declack_stream_new(RATE, 0, NULL, &made), BAD_ARGUMENT, "channel");
    FAILS(declack_stream_new(RATE, (size_t)-1, NULL, &made), BAD_ARGUMENT, "channel");
    FAILS(declack_learn(lesson, frames, 123, 1, &profile), BAD_ARGUMENT, "123");
    FAILS(declack_config_set_method(config, "magic"), BAD_ARGUMENT, "magic");
    FAILS(declack_config_set_method(config, memset(long_name, 'x', sizeof long_name - 1)), BAD_ARGUMENT, "xxx");
    FAILS(declack_config_set_controls(config, 6, false, 7), BAD_ARGUMENT, "DeclackOutput");
    FAILS(declack_stream_set_controls(stream, -1, false, 0), BAD_ARGUMENT, "limit");
    FAILS(declack_stream_set_controls(stream, NAN, false, 0), BAD_ARGUMENT, "limit");
    FAILS(declack_stream_set_sensitivity(stream, NAN), BAD_ARGUMENT, "sensitivity");
    FAILS(declack_stream_set_link(stream, 3), BAD_ARGUMENT, "DeclackLink");
    FAILS(declack_stream_process(stream, first, (size_t)-1), BAD_ARGUMENT, "long");
    FAILS(declack_stream_process_channel(stream, 2, first, 9), BAD_ARGUMENT, "channel");
}

int main(void) {
    EXPECT(strcmp(declack_last_error(), "") == 0);
    frames = fread(lesson, sizeof(float), sizeof lesson / sizeof(float), stdin);
    DeclackProfile *profile = profiles_round_trip();
    DeclackConfig *config = declack_config_new();
    DeclackStream *stereo;
    OK(declack_config_add_profile(config, profile));
    OK(declack_stream_new(RATE, 2, NULL, &stereo));

    a_cleaner_gives_the_clip_and_its_hits(NULL);
    a_cleaner_gives_the_clip_and_its_hits(config);
    a_stream_is_the_clip_delayed(config);
    a_stream_takes_a_new_profile(config);
    planar_buffers_are_linked_as_interleaved_ones_are();
    cleaned_and_removed_make_the_input(config);
    null_pointers_are_errors(config, stereo, profile);
    bad_arguments_are_errors(config, stereo);

    declack_stream_free(stereo);
    declack_config_free(config);
    declack_profile_free(profile);
    return EXIT_SUCCESS;
}
