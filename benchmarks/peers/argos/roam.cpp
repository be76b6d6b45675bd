// The `roam` workload for ARGoS 3: a foot-bot's controller, and loop functions that time the steps.

#include <argos3/core/control_interface/ci_controller.h>
#include <argos3/core/simulator/loop_functions.h>
#include <argos3/plugins/robots/foot-bot/control_interface/ci_footbot_proximity_sensor.h>
#include <argos3/plugins/robots/generic/control_interface/ci_differential_steering_actuator.h>
#include <argos3/plugins/robots/generic/control_interface/ci_range_and_bearing_actuator.h>
#include <argos3/plugins/robots/generic/control_interface/ci_range_and_bearing_sensor.h>

#include <chrono>
#include <cstdio>
#include <deque>

using namespace argos;
using Clock = std::chrono::steady_clock;

constexpr Real WHEEL_CM_PER_S = 10;  // 0.1 m/s ahead, or 1.43 rad/s on wheels 14 cm apart

struct alignas(64) Count {  // a cache line each, so that threads do not contend
  unsigned long heard = 0;
};
static std::deque<Count> counts;

class Roam : public CCI_Controller {
  CCI_FootBotProximitySensor* rays;
  CCI_RangeAndBearingSensor* receiver;
  CCI_RangeAndBearingActuator* sender;
  CCI_DifferentialSteeringActuator* wheels;
  Count* count;

 public:
  void Init(TConfigurationNode&) override {
    rays = GetSensor<CCI_FootBotProximitySensor>("footbot_proximity");
    receiver = GetSensor<CCI_RangeAndBearingSensor>("range_and_bearing");
    sender = GetActuator<CCI_RangeAndBearingActuator>("range_and_bearing");
    wheels = GetActuator<CCI_DifferentialSteeringActuator>("differential_steering");
    count = &counts.emplace_back();
  }

  void ControlStep() override {
    bool is_blocked = false;
    for (int ray : {0, 1, 2, 3, 20, 21, 22, 23}) is_blocked |= rays->GetReadings()[ray].Value > 0;
    wheels->SetLinearVelocity(is_blocked ? -WHEEL_CM_PER_S : WHEEL_CM_PER_S, WHEEL_CM_PER_S);
    const size_t heard = receiver->GetReadings().size();
    count->heard += heard;
    sender->SetData(0, heard);
  }
};

class Timing : public CLoopFunctions {
  Clock::time_point began;

 public:
  void PreStep() override {
    if (began == Clock::time_point()) began = Clock::now();
  }

  void PostExperiment() override {
    const std::chrono::duration<double> took = Clock::now() - began;
    unsigned long heard = 0;
    for (const Count& count : counts) heard += count.heard;
    std::printf("\nroamed %.6f %lu\n", took.count(), heard);
  }
};

REGISTER_CONTROLLER(Roam, "roam")
REGISTER_LOOP_FUNCTIONS(Timing, "timing")
