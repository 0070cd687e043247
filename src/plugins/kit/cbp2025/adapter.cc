// Presents a CBP2025 entry's hooks as a plug-in. They hear only of branches, and each branch goes
// through the whole pipeline before the next is fetched.
#include "../entry.h"

#include "stand_in.h"

#ifdef BOUGH_ENTRY_FILE
#include BOUGH_ENTRY_FILE
#endif

#ifdef BOUGH_WITHOUT_HOOKS
#include "usual_hooks.h"
#endif

namespace bough_adapter
{
static uint64_t sequence_number; // It serves as the cycle too.
static bool last_prediction;

static InstClass kind_of(const bough_branch *branch)
{
    if (branch->conditional)
        return InstClass::condBranchInstClass;
    if (branch->kind == BOUGH_CALL)
        return branch->indirect ? InstClass::callIndirectInstClass : InstClass::callDirectInstClass;
    return branch->kind == BOUGH_RETURN ? InstClass::ReturnInstClass
           : branch->indirect           ? InstClass::uncondIndirectBranchInstClass
                                        : InstClass::uncondDirectBranchInstClass;
}

static void fetch_branch(uint64_t address)
{
    sequence_number++;
    if (notify_instr_fetch)
        notify_instr_fetch(sequence_number, 0, address, sequence_number);
}

static bool predict_with_entry(void *, uint64_t address)
{
    fetch_branch(address);
    return last_prediction = get_cond_dir_prediction(sequence_number, 0, address, sequence_number);
}

static void update_entry(void *, const bough_branch *branch)
{
    enum { instruction_size = 4 };
    ExecuteInfo facts;
    facts.dec_info.insn_class = kind_of(branch);
    facts.taken = branch->taken || !branch->conditional;
    facts.next_pc = *facts.taken ? branch->target : branch->pc + instruction_size;
    spec_update(sequence_number, 0, branch->pc, kind_of(branch), *facts.taken, last_prediction,
                facts.next_pc);
    if (notify_instr_decode)
        notify_instr_decode(sequence_number, 0, branch->pc, facts.dec_info, sequence_number);
    notify_instr_execute_resolve(sequence_number, 0, branch->pc, last_prediction, facts,
                                 sequence_number);
    if (notify_instr_commit)
        notify_instr_commit(sequence_number, 0, branch->pc, last_prediction, facts,
                            sequence_number);
}

static void track_in_entry(void *state, const bough_branch *branch)
{
    fetch_branch(branch->pc);
    last_prediction = true;
    update_entry(state, branch);
}

static void start_entry(void *)
{
    beginCondDirPredictor();
}

static void end_entry(void *)
{
    endCondDirPredictor();
}
} // namespace bough_adapter

BOUGH_PREDICTOR(0, 0, bough_adapter::predict_with_entry, bough_adapter::update_entry,
                bough_adapter::track_in_entry, bough_adapter::start_entry, bough_adapter::end_entry)
