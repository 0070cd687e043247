#include "trace/move.h"

static int pushes_of(const struct move *move)
{
    return move->last_frame - move->first_frame + 1;
}

bool move_append(struct move *move, const struct move *next)
{
    int pops = 1 - next->first_frame, kept = pushes_of(move) - pops;
    int first_frame = move->first_frame + (kept < 0 ? kept : 0), place = kept < 0 ? 0 : kept;
    if (move->code_size + next->code_size > MOVE_CODES ||
        move->conditionals + next->conditionals > UINT8_MAX ||
        place + pushes_of(next) > MOVE_PUSHES || 1 - first_frame > MOVE_POPS ||
        (pops > 0 && kept >= 0 && move->pushed[kept] != next->popped))
        return false;
    if (kept < 0)
        move->popped = next->popped;
    for (int i = 0; i < pushes_of(next); i++)
        move->pushed[place + i] = next->pushed[i];
    move->first_frame = (int8_t)first_frame;
    move->last_frame = (int8_t)(move->last_frame + next->last_frame);
    for (int i = 0; i < next->code_size; i++)
        move->codes[move->code_size++] = next->codes[i];
    move->instructions += next->instructions;
    move->conditionals += next->conditionals;
    return true;
}
