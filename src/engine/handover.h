/* How one engine starts the next. The new engine gets the guest's arguments as its own, so that
 * /proc/PID/cmdline is right. Each of the guest's variables has a mark in front, so that LD_PRELOAD
 * and its like pass the engine by; the last variable is the engine's:
 *
 *     BOUGH_ENGINE=CHANNEL,RING,DESCRIPTOR,NAME */
#ifndef BOUGH_ENGINE_HANDOVER_H
#define BOUGH_ENGINE_HANDOVER_H

#define HANDOVER_VARIABLE "BOUGH_ENGINE="
#define GUEST_VARIABLE_MARK '+'

#endif
