// The one processor that runs the firmware. The firmware's code runs on the host, as a coroutine
// that stops at each access until the processor is free to make it.
#pragma once

#include <csetjmp>
#include <functional>
#include <memory>
#include <string_view>

#include "npu_model/firmware/registers.hpp"
#include "npu_model/timed_module.hpp"

namespace npusim {

// What the processor reaches. An Error thrown from the first three is a fault.
class ProcessorBus {
 public:
  virtual std::uint64_t read(firmware::Register which, std::uint32_t index) = 0;
  // Returns false for a write that takes the time of any register. Otherwise it has called `spend`.
  virtual bool write(firmware::Register which, std::uint32_t index, std::uint32_t value) = 0;
  virtual void fetch(DeviceAddress address, void* out, std::size_t bytes) = 0;
  virtual void firmware_failed(const Error& error) = 0;

 protected:
  ~ProcessorBus() = default;
};

class ControlProcessor final : public TimedModule, private firmware::Registers {
 public:
  static constexpr std::int64_t stack_bytes = 512 * kib;

  ControlProcessor(const sc_core::sc_module_name& name, const Environment& environment,
                   ProcessorBus& bus);

  // If the handler is running, it runs again afterwards.
  void interrupt();
  // Holds the processor, after what it has spent so far, and returns from when.
  Cycles spend(FirmwareWork work);

  // Abandons the firmware in the next delta cycle. Nothing more runs until `reset`.
  void stop();
  void reset();

  // "firmware NAME ...", with ErrorCode::firmware_error.
  Error fault(std::string_view what) const;

 private:
  struct Access {
    enum class Kind : std::uint8_t { enter, read, write, fetch, decide };
    Kind kind = Kind::enter;
    firmware::Register which{};
    std::uint32_t index = 0;
    std::uint64_t value = 0;  // written or read; a count of bytes or of steps
    DeviceAddress address{};
    void* out = nullptr;

    bool launches() const { return kind == Kind::write && which == firmware::Register::launch; }
  };

  // On the firmware's stack.
  void run_firmware();
  void handle_interrupts();
  std::uint64_t request(const Access& access);
  std::uint64_t load(firmware::Register which, std::uint32_t index) override;
  void store(firmware::Register which, std::uint32_t index, std::uint32_t value) override;
  void fetch(DeviceAddress address, void* out, std::size_t bytes) override;
  void decide(std::uint32_t steps) override;

  void on_wake() override;
  void perform(Access& access);
  bool polls_in_vain();
  void charge(std::string_view name, double ns, std::uint64_t times = 1);

  const Environment& environment_;
  ProcessorBus& bus_;
  std::shared_ptr<const Firmware> firmware_;
  std::function<void()> handler_;
  ChipProcess thread_;
  std::jmp_buf idle_{};
  Access access_;
  Cycles free_at_ = 0;
  std::int64_t fruitless_accesses_ = 0;
  bool pending_ = false;
  bool running_ = false;
  bool parked_ = false;
  bool stopped_ = false;
  bool abandoned_ = false;  // and still on its stack
};

}  // namespace npusim
