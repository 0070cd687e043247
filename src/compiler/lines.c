#include "compiler/lines.h"

#include "symbols/names.h"

#include <llvm-c/DebugInfo.h>

/* The C API has no accessors for these operands of a scope. */
enum { OPERAND_PARENT = 1, OPERAND_NAME = 2, OPERAND_LINKAGE_NAME = 3 };
enum { MOST_INSTRUCTIONS_SEARCHED = 16 };

static LLVMMetadataRef own_location(LLVMValueRef value)
{
    LLVMMetadataRef location = LLVMIsAInstruction(value) ? LLVMInstructionGetDebugLoc(value) : NULL;
    return location && LLVMDILocationGetLine(location) ? location : NULL;
}

LLVMMetadataRef location_of(LLVMValueRef instruction)
{
    LLVMMetadataRef location = own_location(instruction);
    if (!location && LLVMGetNumOperands(instruction) > 0)
        location = own_location(LLVMGetOperand(instruction, 0));
    for (int left = MOST_INSTRUCTIONS_SEARCHED;
         !location && left > 0 && (instruction = LLVMGetPreviousInstruction(instruction));) {
        if (takes_slot(instruction)) {
            location = own_location(instruction);
            left--;
        }
    }
    return location;
}

static const char *keep(struct interner *strings, char *text)
{
    const char *kept = intern_string(strings, text);
    free(text);
    return kept;
}

static const char *function_of(LLVMContextRef context, LLVMMetadataRef scope,
                               struct interner *strings)
{
    LLVMValueRef node = LLVMMetadataAsValue(context, scope);
    while (LLVMGetMetadataKind(LLVMValueAsMetadata(node)) != LLVMDISubprogramMetadataKind)
        node = metadata_operand(node, OPERAND_PARENT);
    LLVMValueRef name = metadata_operand(node, OPERAND_LINKAGE_NAME);
    name = name ? name : metadata_operand(node, OPERAND_NAME);
    unsigned length = 0;
    const char *text = name ? LLVMGetMDString(name, &length) : "";
    return demangle(strings, keep(strings, format_string("%.*s", (int)length, text)));
}

static const char *file_of(LLVMMetadataRef scope, struct interner *strings)
{
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    if (!file)
        return "";
    unsigned name_length, folder_length;
    const char *name = LLVMDIFileGetFilename(file, &name_length);
    const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
    if (name_length == 0 || *name == '/')
        folder_length = 0;
    return keep(strings,
                format_string("%.*s%s%.*s", (int)folder_length, folder_length ? folder : "",
                              folder_length ? "/" : "", (int)name_length, name_length ? name : ""));
}

struct source_place place_of(LLVMContextRef context, LLVMMetadataRef location,
                             struct interner *strings)
{
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    return (struct source_place){function_of(context, scope, strings), file_of(scope, strings),
                                 LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location),
                                 LLVMDILocationGetInlinedAt(location)};
}
