// The older kind of tiling data: a class that macros declare. Each field registers itself, so that
// npusim-cc can give the kernel a plain struct with the same layout.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>

#include "npusim/operator_definition.h"

namespace npusim::acl {

// `count` is 0 unless the field is an array.
bool add_tiling_field(const char* owner, const std::string& type, const char* name,
                      std::size_t count, std::size_t bytes);
bool add_tiling_struct(const char* op, const char* name);

template <class T>
std::string name_of_type() {
  if (std::is_same_v<T, bool>) return "bool";
  if (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? "float" : "double";
  return (std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T)) + "_t";
}

}  // namespace npusim::acl

#define BEGIN_TILING_DATA_DEF(Name)                                            \
  class alignas(8) Name {                                                      \
    static constexpr const char* npusim_name = #Name;                          \
                                                                               \
   public:                                                                     \
    Name() { std::memset(static_cast<void*>(this), 0, sizeof(*this)); }        \
    std::size_t GetDataSize() const { return sizeof(*this); }                  \
    void SaveToBuffer(void* buffer, std::size_t capacity) const {              \
      if (capacity >= sizeof(*this)) std::memcpy(buffer, this, sizeof(*this)); \
    }

#define NPUSIM_TILING_FIELD(type_name, name, count, member) \
  [[gnu::used]] static inline const bool npusim_##name =    \
      ::npusim::acl::add_tiling_field(npusim_name, type_name, #name, count, sizeof(member));

#define TILING_DATA_FIELD_DEF(Type, name)          \
  Type name##_;                                    \
  void set_##name(Type value) { name##_ = value; } \
  Type get_##name() const { return name##_; }      \
  NPUSIM_TILING_FIELD(::npusim::acl::name_of_type<Type>(), name, 0, name##_)

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                      \
  Type name##_[count];                                                                    \
  void set_##name(const Type* values) { std::memmove(name##_, values, sizeof(name##_)); } \
  Type* get_##name() { return name##_; }                                                  \
  NPUSIM_TILING_FIELD(::npusim::acl::name_of_type<Type>(), name, count, name##_)

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, name) \
  Struct name;                                     \
  NPUSIM_TILING_FIELD(#Struct, name, 0, name)

#define END_TILING_DATA_DEF }

#define REGISTER_TILING_DATA_CLASS(Op, Name) \
  NPUSIM_REGISTERED(__COUNTER__) = ::npusim::acl::add_tiling_struct(#Op, #Name);
