/* Prints the CPU seconds of one job through the C interface. Its arguments are declack-timer's. */
#include <declack.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define CHECK(call) \
    if ((call) != DECLACK_STATUS_OK) errx(1, "%s", declack_last_error())

static void *read_file(const char *path, size_t *size) {
    struct stat info;
    FILE *file = fopen(path, "rb");
    if (!file || stat(path, &info) != 0) err(1, "%s", path);
    void *content = malloc((size_t)info.st_size);
    *size = fread(content, 1, (size_t)info.st_size, file);
    fclose(file);
    return content;
}

int main(int argc, char **argv) {
    if (argc < 6) errx(2, "usage: timer clip|blocks|learn RATE CHANNELS SAMPLES.f32 METHOD [PROFILE]");
    uint32_t rate = (uint32_t)atoi(argv[2]);
    size_t channels = (size_t)atoi(argv[3]), step = rate / 100, size;
    float *samples = read_file(argv[4], &size);
    size_t frames = size / sizeof(float) / channels;
    DeclackConfig *config = declack_config_new();
    DeclackProfile *profile;
    DeclackStream *stream;
    CHECK(declack_config_set_method(config, argv[5]));
    if (argc > 6) {
        uint8_t *bytes = read_file(argv[6], &size);
        CHECK(declack_profile_from_bytes(bytes, size, &profile));
        CHECK(declack_config_add_profile(config, profile));
    }

    clock_t start = clock();
    if (strcmp(argv[1], "clip") == 0) {
        CHECK(declack_clean(samples, frames, rate, channels, config));
    } else if (strcmp(argv[1], "blocks") == 0) {
        CHECK(declack_stream_new(rate, channels, config, &stream));
        for (size_t at = 0; at + step <= frames; at += step) {
            CHECK(declack_stream_process(stream, samples + at * channels, step));
        }
    } else {
        CHECK(declack_learn(samples, frames, rate, channels, &profile));
    }
    printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
}
