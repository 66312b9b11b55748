// AscendCL's calls for the device, its contexts, its streams and their events.
#include <cctype>

#include "host_rt/acl/session.hpp"
#include "npu_model/chip/chip_file.hpp"

using npusim::acl::refuse;
using npusim::acl::required;
using npusim::acl::Session;

namespace {

// There is one device, so all contexts are alike.
int the_context = 0;

void require_device(std::int32_t device) {
  if (device != 0) refuse(ACL_ERROR_RT_INVALID_DEVICEID, "there is only device 0, not {}", device);
}

void require_context(const void* context) {
  if (&required(static_cast<const int*>(context), "the context") != &the_context) {
    refuse(ACL_ERROR_RT_PARAM_INVALID, "the context does not exist");
  }
}

const npusim::Event& recorded(Session& session, aclrtEvent handle) {
  const std::optional<npusim::Event>& event = session.events.at(handle);
  if (!event) refuse(ACL_ERROR_RT_PARAM_INVALID, "the event has not been recorded");
  return *event;
}

}  // namespace

aclError aclInit(const char* /*config_path*/) {
  return Session::call(__func__, [](Session& session) {
    if (std::exchange(session.stage, Session::Stage::initialized) == Session::Stage::initialized) {
      refuse(ACL_ERROR_REPEAT_INITIALIZE, "it has been called before");
    }
  });
}

aclError aclFinalize() {
  return Session::call(__func__, [](Session& session) {
    if (std::exchange(session.stage, Session::Stage::finalized) == Session::Stage::finalized) {
      refuse(ACL_ERROR_REPEAT_FINALIZE, "it has been called before");
    }
  });
}

const char* aclGetRecentErrMsg() { return Session::take_recent_error(); }

aclError aclrtGetDeviceCount(uint32_t* count) {
  return Session::call(__func__, [&](Session&) { required(count, "the count") = 1; });
}

aclError aclrtSetDevice(int32_t device) {
  return Session::call(__func__, [&](Session& session) {
    require_device(device);
    session.hold_device();
  });
}

aclError aclrtGetDevice(int32_t* device) {
  return Session::call(__func__, [&](Session& session) {
    session.runtime();
    required(device, "the device") = 0;
  });
}

aclError aclrtResetDevice(int32_t device) {
  return Session::call(__func__, [&](Session& session) {
    require_device(device);
    session.release_device();
  });
}

aclError aclrtSynchronizeDevice() {
  return Session::call(__func__, [](Session& session) { session.runtime().synchronize(); });
}

aclError aclrtGetRunMode(aclrtRunMode* mode) {
  return Session::call(__func__, [&](Session&) { required(mode, "the mode") = ACL_HOST; });
}

const char* aclrtGetSocName() {
  static std::string name;
  Session::call(__func__, [](Session& session) {
    if (!name.empty()) return;
    name = "Ascend";
    const npusim::Chip& chip = session.supervisor().chip();
    for (const unsigned char letter : npusim::is_chip_preset(chip.name) ? chip.name : chip.preset) {
      name += static_cast<char>(std::toupper(letter));
    }
  });
  return name.c_str();
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  return Session::call(__func__, [&](Session& session) {
    require_device(device);
    required(context, "the context") = &the_context;
    session.hold_device();
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return Session::call(__func__, [&](Session& session) {
    require_context(context);
    session.release_device();
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return Session::call(__func__, [&](Session&) { require_context(context); });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return Session::call(__func__, [&](Session& session) {
    session.runtime();
    required(context, "the context") = &the_context;
  });
}

aclError aclrtCreateStream(aclrtStream* stream) {
  return aclrtCreateStreamWithConfig(stream, 0, 0);
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t /*flags*/) {
  return Session::call("aclrtCreateStream", [&](Session& session) {
    aclrtStream& handle = required(stream, "the stream");
    handle = session.streams.add(session.runtime().create_stream(priority));
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return Session::call(__func__, [&](Session& session) {
    const npusim::Stream last =
        session.streams.at(&required(static_cast<char*>(stream), "the stream"));
    session.streams.erase(stream);
    last.synchronize();
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return Session::call(__func__, [&](Session& session) { session.stream(stream).synchronize(); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout_ms) {
  return Session::call(__func__, [&](Session& session) {
    const npusim::Runtime& runtime = session.runtime();
    const npusim::Cycles start = runtime.now();
    session.stream(stream).synchronize();
    const double ms = runtime.chip().to_us(runtime.now() - start) / 1000;
    if (timeout_ms > 0 && ms > timeout_ms) {
      refuse(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "the stream took {:.1f} ms, and had {}", ms,
             timeout_ms);
    }
  });
}

// An event that was never recorded holds nothing up.
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return Session::call(__func__, [&](Session& session) {
    const npusim::Stream waiting = session.stream(stream);
    if (const auto& point = session.events.at(event)) waiting.wait(*point);
  });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  return Session::call(__func__, [&](Session& session) {
    session.runtime();
    aclrtEvent& handle = required(event, "the event");
    handle = session.events.add({});
  });
}
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flags*/) {
  return aclrtCreateEvent(event);
}
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flags*/) {
  return aclrtCreateEvent(event);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return Session::call(__func__, [&](Session& session) {
    session.events.at(&required(static_cast<char*>(event), "the event"));
    session.events.erase(event);
  });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return Session::call(__func__, [&](Session& session) {
    std::optional<npusim::Event>& point = session.events.at(event);
    point = session.stream(stream).record();
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream /*stream*/) {
  return Session::call(__func__, [&](Session& session) { session.events.at(event).reset(); });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return Session::call(__func__, [&](Session& session) {
    if (const auto& point = session.events.at(event)) point->synchronize();
  });
}

// A look takes the host's time, so that a loop of them comes to an end.
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return Session::call(__func__, [&](Session& session) {
    const std::optional<npusim::Event>& point = session.events.at(event);
    const npusim::Runtime& runtime = session.runtime();
    runtime.device().advance(runtime.chip().cycles_in_ns(1000 * runtime.chip().host_sync_us) + 1);
    if (runtime.device().read_register(npusim::abi::Register::failed_streams) != 0) {
      session.runtime().synchronize();
    }
    required(status, "the status") = !point || point->reached()
                                         ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                         : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  return Session::call(__func__, [&](Session& session) {
    const double us = recorded(session, end).us_since(recorded(session, start));
    required(ms, "the time") = static_cast<float>(us / 1000);
  });
}
