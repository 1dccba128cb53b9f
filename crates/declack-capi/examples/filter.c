/* Cleans raw 32-bit float audio from standard input to standard output, a block at a time.
 *
 *   cc filter.c $(pkg-config --cflags --libs declack) -o filter
 *   sox noisy.wav -t f32 - | ./filter 48000 1 keyboard.declack | sox -t f32 -r 48000 -c 1 - clean.wav
 */
#include <declack.h>
#include <stdio.h>
#include <stdlib.h>

#define BLOCK_FRAMES 4096

static void check(DeclackStatus status) {
    if (status != DECLACK_STATUS_OK) {
        fprintf(stderr, "filter: %s\n", declack_last_error());
        exit(EXIT_FAILURE);
    }
}

static void require(bool worked, const char *what) {
    if (!worked) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static void teach(DeclackConfig *config, const char *path) {
    static uint8_t bytes[DECLACK_PROFILE_MAX_BYTES];
    FILE *file = fopen(path, "rb");
    require(file != NULL, path);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    DeclackProfile *profile;
    check(declack_profile_from_bytes(bytes, size, &profile));
    check(declack_config_add_profile(config, profile));
    declack_profile_free(profile);
}

static void put(const float *samples, size_t frames, size_t frame_bytes) {
    require(fwrite(samples, frame_bytes, frames, stdout) == frames, "standard output");
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: filter RATE CHANNELS [PROFILE...]\n");
        return EXIT_FAILURE;
    }
    uint32_t rate = (uint32_t)strtoul(argv[1], NULL, 10);
    size_t channels = strtoul(argv[2], NULL, 10);

    DeclackConfig *config = declack_config_new();
    for (int i = 3; i < argc; i++) teach(config, argv[i]);
    DeclackCleaner *cleaner;
    check(declack_cleaner_new(rate, channels, config, &cleaner));
    declack_config_free(config);

    size_t frames, ready, frame_bytes = channels * sizeof(float);
    float *block = malloc(BLOCK_FRAMES * frame_bytes);
    require(block != NULL, "malloc");
    while ((frames = fread(block, frame_bytes, BLOCK_FRAMES, stdin)) > 0) {
        check(declack_cleaner_process(cleaner, block, frames, &ready));
        put(block, ready, frame_bytes);
    }
    require(!ferror(stdin), "standard input");
    const float *rest;
    check(declack_cleaner_finish(cleaner, &rest, &ready));
    put(rest, ready, frame_bytes);
    require(fflush(stdout) == 0, "standard output");

    free(block);
    declack_cleaner_free(cleaner);
    return EXIT_SUCCESS;
}
