// The hooks for an entry that is only the object cond_predictor_impl. The kit hands that object the
// prediction of its TAGE-SC-L; here bough runs its own, and says how it predicted.
namespace bough_adapter
{
static const bool *base_predictions;
}

// Called before each batch, with a prediction for each of its conditionals.
extern "C" BOUGH_API void bough_take_base_predictions(const bool *predictions)
{
    bough_adapter::base_predictions = predictions;
}

void beginCondDirPredictor()
{
    cond_predictor_impl.setup();
}

bool get_cond_dir_prediction(uint64_t number, uint8_t piece, uint64_t address, uint64_t)
{
    return cond_predictor_impl.predict(number, piece, address, *bough_adapter::base_predictions++);
}

void spec_update(uint64_t number, uint8_t piece, uint64_t address, InstClass kind, bool outcome,
                 bool, uint64_t next_address)
{
    if (is_cond_br(kind))
        cond_predictor_impl.history_update(number, piece, address, outcome, next_address);
}

void notify_instr_execute_resolve(uint64_t number, uint8_t piece, uint64_t address, bool guess,
                                  const ExecuteInfo &facts, uint64_t)
{
    if (is_cond_br(facts.dec_info.insn_class))
        cond_predictor_impl.update(number, piece, address, *facts.taken, guess, facts.next_pc);
}

void endCondDirPredictor()
{
    cond_predictor_impl.terminate();
}
