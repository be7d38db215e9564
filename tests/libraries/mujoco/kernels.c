#include <math.h>

#include "robot.um.h"

typedef struct Quaternion {
    double w, x, y, z;
} Quaternion;

/* A position is a quaternion whose w is 0. */
typedef struct Pose {
    Quaternion position, turn;
} Pose;

static UM_FUNCTION Quaternion quaternion(double w, const double *xyz, double scale) {
    const Quaternion made = {w, xyz[0] * scale, xyz[1] * scale, xyz[2] * scale};
    return made;
}

static UM_FUNCTION Quaternion product(Quaternion a, Quaternion b) {
    const Quaternion made = {a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
                             a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                             a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                             a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
    return made;
}

/* Turns the pose, then moves it by an offset. */
static UM_FUNCTION Pose transform(Pose pose, Quaternion turn, Quaternion offset) {
    const Quaternion back = {turn.w, -turn.x, -turn.y, -turn.z};
    const Quaternion turned = product(product(turn, pose.position), back);
    const Pose made = {{0, turned.x + offset.x, turned.y + offset.y, turned.z + offset.z},
                       product(turn, pose.turn)};
    return made;
}

static UM_FUNCTION Pose through_hinge(Pose pose, const mjModel *model, int joint, double angle) {
    const Quaternion still = {1, 0, 0, 0};
    const double *anchor = model->jnt_pos + 3 * joint;
    pose = transform(pose, still, quaternion(0, anchor, -1));
    return transform(pose, quaternion(cos(angle / 2), model->jnt_axis + 3 * joint, sin(angle / 2)),
                     quaternion(0, anchor, 1));
}

/* From a body's frame to its parent's. */
static UM_FUNCTION Pose to_parent(Pose pose, const mjModel *model, const double *qpos, int body) {
    const double *position = model->body_pos + 3 * body, *turn = model->body_quat + 4 * body;
    for (int k = model->body_jntnum[body] - 1; k >= 0; k--) {
        const int joint = model->body_jntadr[body] + k, at = model->jnt_qposadr[joint];
        if (model->jnt_type[joint] == mjJNT_FREE) {
            position = qpos + at;
            turn = qpos + at + 3;
        } else {
            pose = through_hinge(pose, model, joint, qpos[at] - model->qpos0[at]);
        }
    }
    return transform(pose, quaternion(turn[0], turn + 1, 1), quaternion(0, position, 1));
}

UM_KERNEL void robot_place(size_t i, const mjModel *model, mjData *data) {
    Pose pose = {{0, 0, 0, 0}, {1, 0, 0, 0}};
    for (int body = (int)i; body != 0; body = model->body_parentid[body])
        pose = to_parent(pose, model, data->qpos, body);
    double *position = data->xpos + 3 * i, *turn = data->xquat + 4 * i;
    position[0] = pose.position.x, position[1] = pose.position.y, position[2] = pose.position.z;
    turn[0] = pose.turn.w, turn[1] = pose.turn.x, turn[2] = pose.turn.y, turn[3] = pose.turn.z;
}

UM_KERNEL void robot_initials(size_t i, const mjModel *model, char *initials) {
    initials[i] = model->names[model->name_bodyadr[i]];
}
