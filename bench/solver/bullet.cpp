// The reference character as Bullet's soft ropes, with 4 iterations, against kinematic bodies. For
// each line "N" on standard input it steps N frames, and prints the nanoseconds a bone and frame,
// by the clock and of CPU.
extern "C" {
#include "reference.h"
}

#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

#include <chrono>
#include <ctime>
#include <iostream>
#include <vector>

namespace {

btVector3 vector_of(const float *at) { return {at[0], at[1], at[2]}; }

btTransform transform_of(const sinew_transform &local) {
    const float *q = local.rotation;
    return btTransform(btQuaternion(q[0], q[1], q[2], q[3]), vector_of(local.translation));
}

// Its objects last as long as the process.
class Character {
  public:
    explicit Character(const reference_character &reference) {
        world.setGravity({0, gravity, 0});
        world.getWorldInfo().m_gravity = {0, gravity, 0};
        // The default cell of the distance field is wider than a limb.
        world.getWorldInfo().m_sparsesdf.setDefaultVoxelsz(0.05f);
        for (const sinew_collider_def &collider : reference.colliders) add_body(collider);
        for (int chain = 0; chain < REFERENCE_CHAINS; chain++)
            add_rope(&reference.bones[1 + chain * REFERENCE_CHAIN_BONES]);
    }

    void step(const btTransform &root) {
        for (auto &[body, place] : bodies) body->setWorldTransform(root * place);
        for (auto &[rope, anchor] : ropes) rope->m_nodes[0].m_x = root * anchor;
        world.stepSimulation(1.0f / REFERENCE_FPS, 0);
    }

  private:
    static constexpr float gravity = -9.81f * 0.6f; // normalized, for bones of 6 cm

    void add_body(const sinew_collider_def &collider) {
        btVector3 a = vector_of(collider.a), b = vector_of(collider.b);
        bool sphere = collider.shape == SINEW_SHAPE_SPHERE;
        btCollisionShape *shape =
            sphere ? static_cast<btCollisionShape *>(new btSphereShape(collider.radius))
                   : new btCapsuleShape(collider.radius, a.distance(b));
        btTransform place =
            sphere ? btTransform(btQuaternion::getIdentity(), vector_of(collider.center))
                   : btTransform(shortestArcQuat({0, 1, 0}, (b - a).normalized()), (a + b) / 2);
        auto *body = new btRigidBody(0, nullptr, shape);
        body->setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
        body->setActivationState(DISABLE_DEACTIVATION);
        body->setWorldTransform(place);
        world.addRigidBody(body);
        bodies.emplace_back(body, place);
    }

    void add_rope(const sinew_bone_def *bones) {
        btTransform last = btTransform::getIdentity();
        for (int i = 0; i < REFERENCE_CHAIN_BONES; i++) last *= transform_of(bones[i].rest);
        btVector3 anchor = vector_of(bones->rest.translation),
                  tip = last * vector_of(bones[REFERENCE_CHAIN_BONES - 1].tail);
        btSoftBody *rope = btSoftBodyHelpers::CreateRope(world.getWorldInfo(), anchor, tip,
                                                         REFERENCE_CHAIN_BONES - 1, 1);
        rope->m_cfg.piterations = 4;
        rope->m_cfg.kDP = 0.05f;
        rope->getCollisionShape()->setMargin(0.02f);
        rope->setActivationState(DISABLE_DEACTIVATION);
        // Ropes do not meet each other, as the reference character's chains do not.
        world.addSoftBody(rope, btBroadphaseProxy::DefaultFilter, btBroadphaseProxy::StaticFilter);
        ropes.emplace_back(rope, anchor);
    }

    btSoftBodyRigidBodyCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    btSoftRigidDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
    std::vector<std::pair<btRigidBody *, btTransform>> bodies;
    std::vector<std::pair<btSoftBody *, btVector3>> ropes;
};

} // namespace

int main() {
    static reference_character reference;
    reference_build(&reference, REFERENCE_FULL);
    auto *character = new Character(reference);
    uint32_t frame = 0;
    for (unsigned frames = 0; std::cin >> frames;) {
        auto start = std::chrono::steady_clock::now();
        std::clock_t cpu_start = std::clock();
        for (unsigned i = 0; i < frames; i++)
            character->step(transform_of(reference_root(frame++)));
        std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
        double cpu = 1e9 * static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
        double bones = static_cast<double>(frames) * REFERENCE_SIMULATED;
        std::cout << spent.count() / bones << ' ' << cpu / bones << std::endl;
    }
}
