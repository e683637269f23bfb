// Trains the physics network: `ostium train --network physics`.
#ifndef OST_LEARN_PHYSICS_LEARNER_H
#define OST_LEARN_PHYSICS_LEARNER_H

#include "learn/training/learner.h"

extern const ost_network_kind ost_physics_network;

#endif
