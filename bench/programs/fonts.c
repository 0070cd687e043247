/* stb_truetype: draws each of a font's glyphs at several sizes. */
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static unsigned char bytes[1 << 22];
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 1;
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    stbtt_fontinfo font;
    if (size == 0 || !stbtt_InitFont(&font, bytes, 0))
        return 1;
    unsigned sum = 0;
    for (int points = 12; points <= 48; points += 9) {
        float scale = stbtt_ScaleForPixelHeight(&font, (float)points);
        for (int glyph = 0; glyph < font.numGlyphs; glyph++) {
            int width = 0, height = 0;
            unsigned char *pixels =
                stbtt_GetGlyphBitmap(&font, scale, scale, glyph, &width, &height, NULL, NULL);
            for (int i = 0; pixels && i < width * height; i++)
                sum += pixels[i];
            stbtt_FreeBitmap(pixels, NULL);
        }
    }
    printf("%u\n", sum);
    return 0;
}
