/* libdw splits the section into entries, but leaves a description's addresses encoded. */
#include "symbols/unwind_table.h"

#include "symbols/dwarf_numbers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

static uint64_t get_encoded(struct cursor *in, uint8_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)get_fixed(in, 4);
    case DW_EH_PE_udata4:
        return get_fixed(in, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_sdata8:
    case DW_EH_PE_udata8:
        return get_fixed(in, 8);
    default:
        return cursor_require(in, false);
    }
}

/* Each letter after the 'z' may have data, and that of 'R' is the encoding. */
static uint8_t address_encoding(const Dwarf_CIE *common)
{
    if (common->augmentation[0] != 'z' || !common->augmentation_data)
        return DW_EH_PE_absptr;
    struct cursor in = {.next = common->augmentation_data,
                        .end = common->augmentation_data + common->augmentation_data_size};
    for (const char *letter = common->augmentation + 1; *letter; letter++) {
        uint8_t byte = strchr("LPR", *letter) ? (uint8_t)get_fixed(&in, 1) : 0;
        if (*letter == 'R')
            return byte;
        if (*letter == 'P')
            get_encoded(&in, byte);
    }
    return DW_EH_PE_absptr;
}

void read_unwind_table(struct spans *spans, const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
    if (!data || !data->d_buf)
        return;
    const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
    Dwarf_CFI_Entry entry, common;
    Dwarf_Off next, ignored;
    for (Dwarf_Off offset = 0; dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(identity, data, true, entry.fde.CIE_pointer, &ignored, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint8_t encoding = address_encoding(&common.cie);
        struct cursor in = {.next = entry.fde.start, .end = entry.fde.end};
        uint64_t start = get_encoded(&in, encoding), size = get_encoded(&in, encoding);
        if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
            start += header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
        if (!in.bad)
            spans_add(spans, start, start + size, 0, 0);
    }
    spans_sort(spans);
}
