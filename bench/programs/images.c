/* stb_image and stb_image_write: decodes each file, encodes it as PNG and JPEG, and decodes those.
 */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { CHANNELS = 3 };

static unsigned char encoded[1 << 25];

static void append(void *used, void *bytes, int size)
{
    memcpy(encoded + *(int *)used, bytes, (size_t)size);
    *(int *)used += size;
}

static unsigned checksum_of_encoded(int size)
{
    int width = 0, height = 0;
    unsigned char *pixels = stbi_load_from_memory(encoded, size, &width, &height, NULL, CHANNELS);
    unsigned sum = 0;
    for (int i = 0; pixels && i < width * height * CHANNELS; i++)
        sum = sum * 31 + pixels[i];
    stbi_image_free(pixels);
    return sum;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int width, height, png = 0, jpeg = 0;
        unsigned char *pixels = stbi_load(argv[i], &width, &height, NULL, CHANNELS);
        if (!pixels || (size_t)width * height * CHANNELS > sizeof encoded / 2)
            exit(1);
        stbi_write_png_to_func(append, &png, width, height, CHANNELS, pixels, 0);
        printf("%d %u\n", png, checksum_of_encoded(png));
        stbi_write_jpg_to_func(append, &jpeg, width, height, CHANNELS, pixels, 90);
        printf("%d %u\n", jpeg, checksum_of_encoded(jpeg));
        stbi_image_free(pixels);
    }
    return 0;
}
