// Checks the emulated GFNI, VAES, VPCLMULQDQ and masked moves against scalar code.
#define _DEFAULT_SOURCE
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef union {
    uint8_t bytes[64];
    uint64_t words[8];
    __m128i xmm[4];
    __m256i ymm[2];
    __m512i zmm[1];
} Vector;

static Vector a, b, got, want;
static uint8_t inverse[256];
static bool failed;

static uint8_t multiply(uint8_t x, uint8_t y) {
    uint8_t product = 0;
    for (; y; y >>= 1, x = x << 1 ^ (x >> 7) * 0x1b) product ^= (y & 1) * x;
    return product;
}

static uint8_t affine(uint8_t x, uint64_t matrix, uint8_t constant) {
    for (int bit = 0; bit < 8; bit++) constant ^= __builtin_parity(matrix >> 8 * (7 - bit) & x) << bit;
    return constant;
}

// Word `i` of the product of the halves of `a` and `b` that `select` names.
static uint64_t clmul(int i, int select) {
    uint64_t x = a.words[(i & ~1) + (select & 1)], y = b.words[(i & ~1) + (select >> 4)];
    unsigned _BitInt(128) product = 0;
    for (int bit = 0; bit < 64; bit++) product ^= (unsigned _BitInt(128))(x * (y >> bit & 1)) << bit;
    return product >> 64 * (i & 1);
}

#define EACH(field, vector, value) \
    for (size_t i = 0; i < sizeof a.field / sizeof *a.field; i++) vector.field[i] = value

#define CHECK(wide, actual, narrow, expected) do { \
    int wrong = 0; \
    for (int trial = 0; trial < 64; trial++) { \
        EACH(bytes, a, trial < 4 ? 64 * trial + i : rand()); \
        EACH(bytes, b, rand()); \
        EACH(wide, got, actual); \
        EACH(narrow, want, expected); \
        wrong += memcmp(&got, &want, 64) != 0; \
    } \
    if (wrong) failed = printf("wrong in %d of 64 trials: %s\n", wrong, #actual); \
} while (0)

#define CHECK_WIDTH(mm, r) \
    CHECK(r, mm##_gf2p8affine_epi64_epi8(a.r[i], b.r[i], 0x65), \
          bytes, affine(a.bytes[i], b.words[i / 8], 0x65)); \
    CHECK(r, mm##_gf2p8affineinv_epi64_epi8(a.r[i], b.r[i], 0xd3), \
          bytes, affine(inverse[a.bytes[i]], b.words[i / 8], 0xd3)); \
    CHECK(r, mm##_gf2p8mul_epi8(a.r[i], b.r[i]), bytes, multiply(a.bytes[i], b.bytes[i]))

// Byte `i` of the last round of AES, whose S-box is an affine map of the inverse.
#define LAST_ROUND(i) \
    (affine(inverse[a.bytes[(i & 48) + 5 * i % 16]], 0xf1e3c78f1f3e7cf8, 0x63) ^ b.bytes[i])

#define CHECK_WIDE(mm, r) \
    CHECK_WIDTH(mm, r); \
    CHECK(r, mm##_clmulepi64_epi128(a.r[i], b.r[i], 0x00), words, clmul(i, 0x00)); \
    CHECK(r, mm##_clmulepi64_epi128(a.r[i], b.r[i], 0x01), words, clmul(i, 0x01)); \
    CHECK(r, mm##_clmulepi64_epi128(a.r[i], b.r[i], 0x10), words, clmul(i, 0x10)); \
    CHECK(r, mm##_clmulepi64_epi128(a.r[i], b.r[i], 0x11), words, clmul(i, 0x11)); \
    CHECK(r, mm##_aesenclast_epi128(a.r[i], b.r[i]), bytes, LAST_ROUND(i)); \
    CHECK(r, mm##_aesenc_epi128(a.r[i], b.r[i]), xmm, _mm_aesenc_si128(a.xmm[i], b.xmm[i]))

// Stores and loads the first bytes of `a` just before an unmapped page.
static __m512i through_memory(uint8_t *end, int length) {
    __mmask64 mask = (1ull << length) - 1;
    _mm512_mask_storeu_epi8(end - length, mask, a.zmm[0]);
    __asm__ volatile("" ::: "memory");
    return _mm512_maskz_loadu_epi8(mask, end - length);
}

int main() {
    uint8_t *page = mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    for (int x = 1; x < 256; x++)
        while (multiply(x, inverse[x]) != 1) inverse[x]++;

    CHECK_WIDTH(_mm, xmm);
    CHECK_WIDE(_mm256, ymm);
    CHECK_WIDE(_mm512, zmm);
    CHECK(zmm, _mm512_maskz_gf2p8affine_epi64_epi8(b.words[0], a.zmm[0], b.zmm[0], 0),
          bytes, (b.words[0] >> i & 1) * affine(a.bytes[i], b.words[i / 8], 0));
    CHECK(zmm, through_memory(page + 4096, trial), bytes, (int)i < trial ? a.bytes[i] : 0);
    puts(failed ? "the emulated CPU is faulty" : "the emulated CPU agrees with scalar code");
    return failed;
}
