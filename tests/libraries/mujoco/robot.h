/* The sidecar for MuJoCo 2.2, whose hundreds of arrays lie in one buffer for each struct. */
#ifndef LIBRARIES_ROBOT_H
#define LIBRARIES_ROBOT_H

#include <mujoco/mjdata.h>
#include <mujoco/mjmodel.h>
#include <um/um.h>

UM_TYPE(mjModel);
UM_FIELD(mjModel, buffer, UM_LEN(nbuffer));
UM_FIELD(mjModel, *, UM_VIEW_OF(buffer));

UM_TYPE(mjData);
UM_FIELD(mjData, buffer, UM_LEN(nbuffer));
UM_FIELD(mjData, stack, UM_LEN(pstack) UM_CAP(nstack));
UM_FIELD(mjData, *, UM_VIEW_OF(buffer));

/* Sets body i's xpos and xquat from qpos, for a model with free and hinge joints. */
UM_KERNEL void robot_place(size_t i, const mjModel *model, mjData *data);

/* Gives the first letter of body i's name. */
UM_KERNEL void robot_initials(size_t i, const mjModel *model, char *initials UM_LEN(UM_N));

#endif
