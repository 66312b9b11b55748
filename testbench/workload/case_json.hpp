// Cases and operators to and from JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include "kernels/op.hpp"
#include "testbench/workload/case.hpp"
#include "testbench/workload/case_files.hpp"
#include "testbench/workload/fields.hpp"
#include "testbench/workload/json_records.hpp"

namespace npusim {

// A plan's step: "op" and its parameters, without "dtype".
nlohmann::ordered_json op_to_json(const Op& op);

// A line of a workload file that reads back as the same job. A bad case gives "name" and "error".
nlohmann::ordered_json case_to_json(const Case& item);

// Equal for cases that copy or compute the same, whatever their names and conditions.
std::string content_hash(const Case& item);

bool is_op_name(std::string_view name);

// Makes the operator that the fields name the job of the case.
void read_op_case(Fields& fields, Case& item);

// Likewise for one with `in`. It is a sequence of one unless it reads all of each tensor in place.
void read_call_case(Fields& fields, Case& item, std::vector<std::string>& warnings);
void read_sequence_case(Fields& fields, Case& item, std::vector<std::string>& warnings);

// From and to "line" and "module".
Provenance read_provenance(Fields& fields);
void add_provenance(nlohmann::ordered_json& object, const Provenance& from);

// The operator that the fields name, on these operands, or a stand-in for it. The view of an
// operand that it reads in place becomes the dense one that it is stored as.
Step read_call(Fields& fields, std::vector<TensorLayout>& operands,
               std::vector<std::string>& warnings);

// As refuse_ignored_keys, once the operator is read.
void refuse_keys_beside(Fields& fields, const Op& op);

// "float16[8,64]".
op::TensorType read_tensor_type(std::string_view text, std::string_view field);
std::string type_text(const op::TensorType& type);

// From "shape", "strides" and "offset".
View read_view(Fields& fields);
nlohmann::ordered_json view_to_json(const View& view);

// Fills in `item`, which brings its origin and a name to fall back on; a fault makes it a BadCase.
void read_case(const JsonRecord& record, CaseFiles& files, Case& item,
               std::vector<std::string>& warnings);

}  // namespace npusim
