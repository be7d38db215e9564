/* MuJoCo: one rule for hundreds of views, many of them empty, into an aligned buffer. */
#include <mujoco/mjxmacro.h>
#include <mujoco/mujoco.h>
#include <stdint.h>

#include "libraries/copies.h"
#include "robot.um.h"

static mjModel *load_humanoid(void) {
    char error[256] = "";
    mjModel *model = mj_loadXML(data_path("humanoid.xml"), NULL, error, sizeof error);
    cr_assert_not_null(model, "%s", error);
    mj_freeLastXML();
    return model;
}

/* With every joint bent. */
static mjData *make_pose(const mjModel *model) {
    mjData *data = ASSERT_MADE(mj_makeData(model));
    for (int k = 0; k < model->nq; k++) data->qpos[k] += 0.1 * (k % 7) - 0.25;
    mj_normalizeQuat(model, data->qpos);
    return data;
}

CopyTest(mujoco, bodies_are_placed_as_mj_kinematics_does) {
    mjModel *model = load_humanoid();
    const int bodies = model->nbody;
    mjData *data = make_pose(model), *expected = make_pose(model);
    mj_kinematics(model, expected);
    mjModel *model_copy = COPY(kind, model);
    mjData *data_copy = COPY(kind, data);
    mj_deleteModel(model);

    RUN(robot_place, (size_t)bodies, model_copy, data_copy);
    const mjData *placed = EDITED(kind, data_copy, data);
    for (int k = 0; k < 3 * bodies; k++) ASSERT_CLOSE(placed->xpos[k], expected->xpos[k]);
    for (int k = 0; k < 4 * bodies; k++) ASSERT_CLOSE(placed->xquat[k], expected->xquat[k]);
    DELETE(data_copy, model_copy);
    mj_deleteData(expected);
    mj_deleteData(data);
}

static void assert_same_offset(const void *view, const mjModel *owner, const void *original,
                               const mjModel *model) {
    cr_assert_eq((uintptr_t)view - (uintptr_t)owner->buffer,
                 (uintptr_t)original - (uintptr_t)model->buffer);
    cr_assert_eq((uintptr_t)view % 64, 0);
}

CopyTest(mujoco, every_view_keeps_its_offset_and_alignment) {
    mjModel *model = load_humanoid(), *copy = COPY(kind, model);
    const mjModel root = kind == MIRROR ? um_by_value(copy) : *copy;
    cr_assert_neq(root.buffer, model->buffer);
    int views = 0;
#define X(type, name, rows, columns)                                                               \
    views++, assert_same_offset(root.name, &root, model->name, model);
    MJMODEL_POINTERS
#undef X
    cr_assert_geq(views, 273);

    char *initials = NEW_ARRAY(char, model->nbody);
    RUN(robot_initials, (size_t)model->nbody, copy, initials);
    for (int body = 0; body < model->nbody; body++)
        cr_assert_eq(initials[body], mj_id2name(model, mjOBJ_BODY, body)[0]);
    DELETE(initials, copy);
    mj_deleteModel(model);
}

TidyTest(mujoco, the_library_steps_a_clone_as_it_steps_the_original) {
    enum { STEPS = 20 };
    mjModel *model = load_humanoid(), *model_clone = ASSERT_MADE(um_clone(model));
    mjData *data = make_pose(model), *data_clone = ASSERT_MADE(um_clone(data));
    for (int step = 0; step < STEPS; step++) mj_step(model, data);
    mj_deleteModel(model);
    for (int step = 0; step < STEPS; step++) mj_step(model_clone, data_clone);
    cr_assert_arr_eq(data_clone->qpos, data->qpos, (size_t)model_clone->nq * sizeof(mjtNum));
    ASSERT_OK(um_check(data_clone));
    DELETE(data_clone, model_clone);
    mj_deleteData(data);
}
