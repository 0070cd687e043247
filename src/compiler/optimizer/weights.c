#include "compiler/optimizer/weights.h"

#define ENTRY_COUNT "function_entry_count"

bool set_branch_weights(LLVMValueRef terminator, const struct shape *shape, uint32_t block,
                        const struct copy_way *ways)
{
    const struct code_block *source = &shape->graph.blocks.items[block];
    uint64_t most = 0;
    for (uint32_t way = 0; way < source->successor_count; way++)
        most = MAX(most, ways[way].count);
    if (most == 0 || !block_decides(source) || LLVMIsACallBrInst(terminator))
        return false;
    unsigned count = LLVMGetNumSuccessors(terminator);
    uint32_t *weights = allocate(count, sizeof *weights);
    /* Cases with one destination are one way. The first of them gets its count. */
    for (unsigned i = 0, ways_met = 0; i < count; i++) {
        uint32_t way = shape_way(shape, block, i);
        weights[i] =
            1 + (way == ways_met ? (uint32_t)(ways[way].count / (most / INT32_MAX + 1)) : 0);
        ways_met += way == ways_met;
    }
    set_numbers(terminator, "prof", "branch_weights", weights, count);
    free(weights);
    return true;
}

void set_entry_count(LLVMValueRef function, uint64_t count)
{
    LLVMContextRef context = context_of(function);
    unsigned kind = metadata_kind(context, "prof");
    size_t entry_count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &entry_count);
    bool has_one = false;
    for (unsigned i = 0; i < entry_count; i++)
        has_one |= LLVMValueMetadataEntriesGetKind(entries, i) == kind;
    LLVMDisposeValueMetadataEntries(entries);
    LLVMMetadataRef fields[] = {
        LLVMMDStringInContext2(context, ENTRY_COUNT, strlen(ENTRY_COUNT)),
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), count, false))};
    if (!has_one && count > 0)
        LLVMGlobalSetMetadata(function, kind,
                              LLVMMDNodeInContext2(context, fields, COUNT_OF(fields)));
}
