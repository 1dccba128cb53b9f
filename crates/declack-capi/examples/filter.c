/* Cleans raw 32-bit float audio from standard input to standard output, 10 ms at a time.
 *
 *   cc filter.c $(pkg-config --cflags --libs declack) -o filter
 *   sox noisy.wav -t f32 - | ./filter 48000 1 keyboard.declack | sox -t f32 -r 48000 -c 1 - clean.wav
 */
#include <declack.h>
#include <stdio.h>
#include <stdlib.h>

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

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: filter RATE CHANNELS [PROFILE...]\n");
        return EXIT_FAILURE;
    }
    uint32_t rate = (uint32_t)strtoul(argv[1], NULL, 10);
    size_t channels = strtoul(argv[2], NULL, 10);

    DeclackConfig *config = declack_config_new();
    for (int i = 3; i < argc; i++) teach(config, argv[i]);
    DeclackStream *stream;
    check(declack_stream_new(rate, channels, config, &stream));
    declack_config_free(config);

    size_t latency, block_frames = rate / 100, frame_bytes = channels * sizeof(float);
    check(declack_stream_latency(stream, &latency));
    float *block = malloc(block_frames * frame_bytes);
    require(block != NULL, "malloc");

    /* The delay is dropped from the start, and zeros push the end out. */
    size_t to_drop = latency, to_flush = latency;
    for (;;) {
        size_t frames = fread(block, frame_bytes, block_frames, stdin);
        require(!ferror(stdin), "standard input");
        if (frames == 0) {
            if (to_flush == 0) break;
            frames = smaller(to_flush, block_frames);
            to_flush -= frames;
            for (size_t i = 0; i < frames * channels; i++) block[i] = 0;
        }
        check(declack_stream_process(stream, block, frames));
        size_t dropped = smaller(to_drop, frames), kept = frames - dropped;
        to_drop -= dropped;
        require(fwrite(block + dropped * channels, frame_bytes, kept, stdout) == kept, "standard output");
    }
    require(fflush(stdout) == 0, "standard output");

    free(block);
    declack_stream_free(stream);
    return EXIT_SUCCESS;
}
