/* Decodes images with stb_image and prints a checksum of each: the subject of docs/tutorial.md. */
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int width, height, channels;
        unsigned char *pixels = stbi_load(argv[i], &width, &height, &channels, 0);
        if (!pixels) {
            fprintf(stderr, "%s: %s\n", argv[i], stbi_failure_reason());
            return 1;
        }
        unsigned long checksum = 0;
        for (size_t k = 0; k < (size_t)width * height * channels; k++)
            checksum = checksum * 31 + pixels[k];
        printf("%016lx %s\n", checksum, argv[i]);
        stbi_image_free(pixels);
    }
    return 0;
}
