#include "symbols/line_table.h"

#include "symbols/dwarf_numbers.h"

#include <dwarf.h>

#define LONG_LENGTH UINT32_MAX

enum { LAST_OPCODE = 255 };

struct line_reader {
    struct line_table *table;
    const struct line_sections *sections;
    size_t offset_size;
    unsigned version, instruction_size, line_range, first_special;
    int line_base;
    const uint8_t *operand_counts; /* From opcode 1. */
    ARRAY(const char *) folders;
    struct line_row row;
    size_t first_row; /* Of the open sequence. */
};

/* Takes the next `size` bytes from `in`. */
static struct cursor cut_bytes(struct cursor *in, uint64_t size)
{
    const uint8_t *start = in->next;
    skip_bytes(in, size);
    return (struct cursor){.next = in->bad ? in->next : start, .end = in->next, .bad = in->bad};
}

static void add_file(struct line_reader *reader, const char *name, uint64_t index)
{
    const char *folder = index < reader->folders.count ? reader->folders.items[index] : NULL;
    *array_push(&reader->table->files) =
        folder && *name != '/' ? format_string("%s/%s", folder, name) : copy_string(name);
}

static void get_old_file(struct line_reader *reader, struct cursor *in, const char *name)
{
    add_file(reader, name, get_number(in));
    get_number(in); /* Its date and size. */
    get_number(in);
}

/* Before version 5, folder 0 is the unit's and there is no file 0. */
static void get_old_names(struct line_reader *reader, struct cursor *in, const char *folder)
{
    *array_push(&reader->folders) = folder;
    for (const char *name; *(name = get_string(in));)
        *array_push(&reader->folders) = name;
    array_extend(&reader->table->files, 1);
    for (const char *name; *(name = get_string(in));)
        get_old_file(reader, in, name);
}

struct field {
    const char *text;
    uint64_t number;
};

static struct field get_field(const struct line_reader *reader, struct cursor *in, uint64_t form)
{
    static const uint8_t sizes[] = {
        [DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4, [DW_FORM_data8] = 8};
    struct field field = {.text = ""};
    if (form == DW_FORM_string) {
        field.text = get_string(in);
    } else if (form == DW_FORM_line_strp || form == DW_FORM_strp) {
        struct cursor strings =
            form == DW_FORM_strp ? reader->sections->strings : reader->sections->line_strings;
        skip_bytes(&strings, get_fixed(in, reader->offset_size));
        field.text = get_string(&strings);
        cursor_require(in, !strings.bad);
    } else if (form == DW_FORM_udata) {
        field.number = get_number(in);
    } else if (form == DW_FORM_data16 || form == DW_FORM_block) {
        skip_bytes(in, form == DW_FORM_block ? get_number(in) : 16);
    } else if (cursor_require(in, form < COUNT_OF(sizes) && sizes[form] > 0)) {
        field.number = get_fixed(in, sizes[form]);
    }
    return field;
}

/* A list of what each entry holds and in what form, and then the entries. */
static void get_names(struct line_reader *reader, struct cursor *in, bool are_files)
{
    uint64_t field_count = get_fixed(in, 1);
    struct cursor layout = *in;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        get_number(in);
    for (uint64_t left = get_number(in); left > 0 && cursor_require(in, !in->bad && field_count);
         left--) {
        struct cursor fields = layout;
        struct field entry = {.text = ""};
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t content = get_number(&fields);
            struct field field = get_field(reader, in, get_number(&fields));
            entry.text = content == DW_LNCT_path ? field.text : entry.text;
            entry.number = content == DW_LNCT_directory_index ? field.number : entry.number;
        }
        if (are_files)
            add_file(reader, entry.text, entry.number);
        else
            *array_push(&reader->folders) = entry.text;
    }
}

static bool get_header(struct line_reader *reader, struct cursor *unit, const char *folder)
{
    reader->version = (unsigned)get_fixed(unit, 2);
    cursor_require(unit, reader->version >= 2 && reader->version <= 5);
    skip_bytes(unit, reader->version >= 5 ? 2 : 0); /* The sizes of an address and a segment. */
    struct cursor in = cut_bytes(unit, get_fixed(unit, reader->offset_size));
    reader->instruction_size = (unsigned)get_fixed(&in, 1);
    skip_bytes(&in, reader->version >= 4 ? 2 : 1); /* Operations in a bundle, and is_stmt. */
    reader->line_base = (int)(get_fixed(&in, 1) ^ 0x80) - 0x80;
    reader->line_range = (unsigned)get_fixed(&in, 1);
    reader->first_special = (unsigned)get_fixed(&in, 1);
    reader->operand_counts = cut_bytes(&in, reader->first_special - UINT64_C(1)).next;
    if (reader->version >= 5) {
        get_names(reader, &in, false);
        get_names(reader, &in, true);
    } else {
        get_old_names(reader, &in, folder);
    }
    return !in.bad && reader->line_range > 0;
}

static void add_row(struct line_reader *reader)
{
    *array_push(&reader->table->rows) = reader->row;
    reader->row.discriminator = 0;
}

static void begin_sequence(struct line_reader *reader)
{
    reader->row = (struct line_row){.file = 1, .line = 1};
    reader->first_row = reader->table->rows.count;
}

static void end_sequence(struct line_reader *reader)
{
    struct line_table *table = reader->table;
    add_row(reader);
    uint64_t start = table->rows.items[reader->first_row].address;
    if (start > 1 && spans_find(reader->sections->code, start)) {
        spans_add(&table->spans, start, reader->row.address, table->sequences.count, 0);
        *array_push(&table->sequences) = (struct line_sequence){
            .first = reader->first_row, .count = table->rows.count - reader->first_row};
    } else {
        table->rows.count = reader->first_row;
    }
    begin_sequence(reader);
}

static void run_extended(struct line_reader *reader, struct cursor in)
{
    uint64_t opcode = get_fixed(&in, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(reader);
    else if (opcode == DW_LNE_set_address)
        reader->row.address = get_fixed(&in, (size_t)(in.end - in.next));
    else if (opcode == DW_LNE_set_discriminator)
        reader->row.discriminator = (uint32_t)get_number(&in);
    else if (opcode == DW_LNE_define_file)
        get_old_file(reader, &in, get_string(&in));
}

static void advance(struct line_reader *reader, uint64_t instructions)
{
    reader->row.address += instructions * reader->instruction_size;
}

static void run_standard(struct line_reader *reader, struct cursor *in, unsigned opcode)
{
    switch (opcode) {
    case DW_LNS_copy:
        add_row(reader);
        break;
    case DW_LNS_advance_pc:
        advance(reader, get_number(in));
        break;
    case DW_LNS_advance_line:
        reader->row.line += (uint32_t)get_signed(in);
        break;
    case DW_LNS_set_file:
        reader->row.file = (uint32_t)get_number(in);
        break;
    case DW_LNS_set_column:
        reader->row.column = (uint32_t)get_number(in);
        break;
    case DW_LNS_const_add_pc:
        advance(reader, (LAST_OPCODE - reader->first_special) / reader->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        reader->row.address += get_fixed(in, 2);
        break;
    default:
        for (unsigned i = 0; i < reader->operand_counts[opcode - 1]; i++)
            get_number(in);
    }
}

static void run_program(struct line_reader *reader, struct cursor *in)
{
    begin_sequence(reader);
    while (cursor_has_more(in)) {
        unsigned opcode = *in->next++, step = opcode - reader->first_special;
        if (opcode >= reader->first_special) {
            advance(reader, step / reader->line_range);
            reader->row.line += (uint32_t)reader->line_base + step % reader->line_range;
            add_row(reader);
        } else if (opcode == 0) {
            run_extended(reader, cut_bytes(in, get_number(in)));
        } else {
            run_standard(reader, in, opcode);
        }
    }
}

bool line_table_read(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *folder)
{
    struct line_reader reader = {.table = table, .sections = sections, .offset_size = 4};
    struct cursor in = sections->lines;
    skip_bytes(&in, offset);
    uint64_t length = get_fixed(&in, 4);
    if (length == LONG_LENGTH)
        length = get_fixed(&in, reader.offset_size = 8);
    struct cursor unit = cut_bytes(&in, length);
    if (cursor_require(&unit, get_header(&reader, &unit, folder)))
        run_program(&reader, &unit);
    free(reader.folders.items);
    if (unit.bad)
        table->sequences.count = table->spans.list.count = 0;
    spans_sort(&table->spans);
    return !unit.bad;
}

void line_table_free(struct line_table *table)
{
    for (size_t i = 0; i < table->files.count; i++)
        free(table->files.items[i]);
    free(table->files.items);
    free(table->rows.items);
    free(table->sequences.items);
    free(table->spans.list.items);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct span *span = spans_find(&table->spans, address);
    if (!span)
        return NULL;
    const struct line_sequence *sequence = &table->sequences.items[span->owner];
    const struct line_row *rows = table->rows.items + sequence->first;
    size_t low = 0, high = sequence->count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    return &rows[low];
}

const char *line_table_file(const struct line_table *table, uint64_t index)
{
    return index < table->files.count ? table->files.items[index] : NULL;
}
