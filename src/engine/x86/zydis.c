#include "engine/x86/zydis.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/auxv.h>

/* x87, SSE, AVX and AVX-512: what Zydis and the C library's string routines may disturb. */
enum { VECTOR_STATE = 0xe7, VECTOR_STATE_SIZE = 4096 };

static ZydisDecoder decoder;
static bool has_xsave;
bool has_fsgsbase;
static uint64_t engine_fs, guest_fs;
static _Alignas(64) uint8_t guest_vectors[VECTOR_STATE_SIZE];

static uint64_t exchange_fs(uint64_t base)
{
    uint64_t old = 0;
    if (has_fsgsbase) {
        __asm__ volatile("rdfsbase %0; wrfsbase %1" : "=&r"(old) : "r"(base) : "memory");
    } else {
        sys(SYS_arch_prctl, ARCH_GET_FS, &old);
        sys(SYS_arch_prctl, ARCH_SET_FS, base);
    }
    return old;
}

void zydis_enter(void)
{
    if (has_xsave)
        __asm__ volatile("xsave64 %0" : "+m"(guest_vectors) : "a"(VECTOR_STATE), "d"(0) : "memory");
    else
        __asm__ volatile("fxsave64 %0" : "+m"(guest_vectors) : : "memory");
    guest_fs = exchange_fs(engine_fs);
}

void zydis_leave(void)
{
    exchange_fs(guest_fs);
    if (has_xsave)
        __asm__ volatile("xrstor64 %0"
                         :
                         : "m"(guest_vectors), "a"(VECTOR_STATE), "d"(0)
                         : "memory");
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(guest_vectors) : "memory");
}

void zydis_init(void)
{
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    has_xsave = ecx & bit_OSXSAVE;
    has_fsgsbase = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
    sys(SYS_arch_prctl, ARCH_GET_FS, &engine_fs);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

int general_register(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (int)(whole - ZYDIS_REGISTER_RAX)
               : -1;
}

ZyanStatus zydis_decode(const uint8_t *bytes, size_t available, struct decoded *decoded)
{
    return ZydisDecoderDecodeFull(&decoder, bytes, available, &decoded->instruction,
                                  decoded->operands);
}
