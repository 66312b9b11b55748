#include "testbench/reference/calculation.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <type_traits>

#include "base/units.hpp"
#include "testbench/reference/stock_definitions.hpp"

namespace npusim::reference {
namespace {

constexpr std::int64_t least_batch_elements = 8192;

// Keeps two batches, since the checker asks for a page of values, and then for their slack.
template <class Number>
class Batches {
 public:
  const Number& at(std::int64_t element, const Calculation& calculation,
                   const Calculate<Number>& calculate, const auto& inputs) {
    for (const Batch& batch : batches_) {
      if (element >= batch.first && element - batch.first < std::ssize(batch.numbers)) {
        return batch.numbers[element - batch.first];
      }
    }
    const std::int64_t size = round_up(least_batch_elements, calculation.unit);
    Batch& batch = batches_[element / size % 2];
    batch.first = round_down(element, size);
    batch.numbers.assign(std::min(size, element_count(calculation.result) - batch.first), {});
    calculate(inputs(), batch.first, batch.numbers);
    return batch.numbers[element - batch.first];
  }

 private:
  struct Batch {
    std::int64_t first = 0;
    std::vector<Number> numbers;
  };
  std::array<Batch, 2> batches_;
};

// The result of one operator, for one source at a time.
class Results {
 public:
  Results(const op::Named& op, Calculation calculation, std::optional<DType> result_dtype)
      : shapes_(op.inputs), calculation_(std::move(calculation)), result_dtype_(result_dtype) {}

  DType result_dtype(const Array& source) const { return result_dtype_.value_or(source.dtype()); }

  DType work(const Array& source) const {
    DType widest = DType::int32;
    for (std::size_t port = 0; port < (calculation_.compares ? shapes_.size() : 1); ++port) {
      const DType dtype =
          calculation_.compares ? input_of(source, port)->dtype() : result_dtype(source);
      if (is_float(dtype)) return DType::float32;
      if (dtype == DType::int64) widest = dtype;
    }
    return widest;
  }

  void start(const Array& source) {
    source_ = &source;
    floats_ = {};
    integers_ = {};
  }
  const Estimate& estimate(const Array& source, std::int64_t element) {
    return from(floats_, calculation_.on_floats, source, element);
  }
  Whole whole(const Array& source, std::int64_t element) {
    return from(integers_, calculation_.on_integers, source, element);
  }

 private:
  template <class Number>
  const Number& from(Batches<Number>& batches, const Calculate<Number>& calculate,
                     const Array& source, std::int64_t element) {
    if (&source != source_) start(source);
    return batches.at(element, calculation_, calculate,
                      [&] { return WorkingInputs(source, shapes_, work(source)); });
  }

  std::vector<Dims> shapes_;
  Calculation calculation_;
  std::optional<DType> result_dtype_;
  const Array* source_ = nullptr;
  Batches<Estimate> floats_;
  Batches<Whole> integers_;
};

// As float64, or in the working type of integers.
class Calculated final : public Elements {
 public:
  Calculated(std::shared_ptr<Results> results, ArrayPtr source, DType work)
      : Elements(is_float(work) ? DType::float64 : work),
        results_(std::move(results)),
        source_(std::move(source)) {
    results_->start(*source_);
  }

  void read(std::int64_t first, std::int64_t count, std::byte* out) const override {
    for (std::int64_t at = first; at < first + count; ++at, out += item_bytes()) {
      if (is_float(dtype())) {
        std::memcpy(out, &results_->estimate(*source_, at).value, sizeof(double));
      } else {
        const std::int64_t number = results_->whole(*source_, at).value;
        std::memcpy(out, &number, item_bytes());
      }
    }
  }

 private:
  std::shared_ptr<Results> results_;
  ArrayPtr source_;
};

}  // namespace

template <class Number>
std::vector<Number> WorkingInputs::read(std::size_t port, const Dims& shape, std::int64_t first,
                                        std::int64_t count) const {
  constexpr bool real = std::is_same_v<Number, Estimate>;
  ElementsPtr elements = input_of(source_, port);
  if (shapes_[port] != shape) {
    elements = viewed(input_of(source_, port), broadcast(dense_view(shapes_[port]), shape));
  }
  std::vector<std::conditional_t<real, float, std::int64_t>> plain(count);
  converted(converted(elements, work_), real ? DType::float32 : DType::int64)
      ->read(first, count, reinterpret_cast<std::byte*>(plain.data()));
  return {plain.begin(), plain.end()};
}
template std::vector<Estimate> WorkingInputs::read(std::size_t, const Dims&, std::int64_t,
                                                   std::int64_t) const;
template std::vector<Whole> WorkingInputs::read(std::size_t, const Dims&, std::int64_t,
                                                std::int64_t) const;

Definition calculated(const op::Named& op, const Calculation& calculation) {
  const std::optional<DType> dtype = op.result ? op.result->dtype : calculation.natural_dtype;
  const auto results = std::make_shared<Results>(op, calculation, dtype);
  return {.inputs = op.inputs,
          .result = calculation.result,
          .values =
              [results](const ArrayPtr& source) {
                return std::make_shared<Calculated>(results, source, results->work(*source));
              },
          .result_dtype = dtype,
          .slack =
              [results](const Array& source, std::int64_t element) {
                if (!is_float(results->work(source))) return 0.0;
                return slack_of(results->estimate(source, element), results->result_dtype(source));
              }};
}

std::optional<DType> float_like(const op::Named& op) {
  if (op.dtypes.empty()) return std::nullopt;
  return is_float(op.dtypes.front()) ? op.dtypes.front() : DType::float32;
}

}  // namespace npusim::reference
