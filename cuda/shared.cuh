// Tells Java where the fields of a struct lie, and what constants are worth. KernelModule reads
// these tables by name from the build that it loads, so no offset is written down twice.
//
//   RS_SHARED(Message, input, output, bytes)   after the struct, in its namespace
//   RS_CONSTANTS(Site, kEntry, kExit)          for enumerators and other integer constants
#pragma once

#include <stddef.h>

#include <type_traits>

#include "platform.cuh"

namespace ranksum {

struct SharedName {
  char text[32];
};

// A table's first row describes the whole: its size in `bytes`, and the rows after it in `count`.
struct SharedRow {
  SharedName name, type;  // the type is empty for integers and pointers
  i64 value;              // a field's offset, or a constant
  u32 bytes, count;       // of one element, and the elements of an array
};

template <class T>
struct TypeTag {};

template <class T>
constexpr SharedName sharedName(TypeTag<T>) {
  static_assert(std::is_scalar_v<T>, "a nested struct needs its own RS_SHARED");
  return std::is_floating_point_v<T> ? SharedName{"floating"} : SharedName{""};
}

template <class Field>
constexpr SharedRow fieldRow(SharedName name, size_t offset) {
  using Element = std::remove_cv_t<std::remove_all_extents_t<Field>>;
  constexpr u32 bytes = sizeof(Element);
  return {name, sharedName(TypeTag<Element>{}), i64(offset), bytes, u32(sizeof(Field)) / bytes};
}

}  // namespace ranksum

#define RS_SHARED(Struct, ...)                                                             \
  constexpr ranksum::SharedName sharedName(ranksum::TypeTag<Struct>) { return {#Struct}; } \
  RS_TABLE(Struct, sizeof(Struct), RS_FIELD_ROW, __VA_ARGS__)
#define RS_CONSTANTS(Table, ...) RS_TABLE(Table, 0, RS_CONSTANT_ROW, __VA_ARGS__)

#define RS_FIELD_ROW(Struct, field) \
  ranksum::fieldRow<decltype(Struct::field)>({#field}, offsetof(Struct, field)),
#define RS_CONSTANT_ROW(Table, constant) {{#constant}, {""}, ranksum::i64(constant), 0, 0},
#define RS_ONE_MORE(Table, name) +1
#define RS_TABLE(Table, bytes, ROW, ...)                                              \
  RS_GLOBAL(ranksum::SharedRow shared_##Table[] = {                                   \
                {{#Table}, {""}, 0, bytes, RS_EACH(RS_ONE_MORE, Table, __VA_ARGS__)}, \
                RS_EACH(ROW, Table, __VA_ARGS__)})

// M(S, name) for each of up to 32 names: the padding is empty, and RS_IF_NAMED drops it.
#define RS_EACH(M, S, ...) \
  RS_EACH_32(M, S, __VA_ARGS__, , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , , )
#define RS_EACH_32(M, S, a, b, c, d, e, f, g, h, ...) \
  RS_EACH_8(M, S, a, b, c, d, e, f, g, h, ) RS_EACH_24(M, S, __VA_ARGS__)
#define RS_EACH_24(M, S, a, b, c, d, e, f, g, h, ...) \
  RS_EACH_8(M, S, a, b, c, d, e, f, g, h, ) RS_EACH_16(M, S, __VA_ARGS__)
#define RS_EACH_16(M, S, a, b, c, d, e, f, g, h, ...) \
  RS_EACH_8(M, S, a, b, c, d, e, f, g, h, ) RS_EACH_8(M, S, __VA_ARGS__)
#define RS_EACH_8(M, S, a, b, c, d, e, f, g, h, ...) \
  RS_IF_NAMED(M, S, a)                               \
  RS_IF_NAMED(M, S, b)                               \
  RS_IF_NAMED(M, S, c)                               \
  RS_IF_NAMED(M, S, d)                               \
  RS_IF_NAMED(M, S, e) RS_IF_NAMED(M, S, f) RS_IF_NAMED(M, S, g) RS_IF_NAMED(M, S, h)
#define RS_IF_NAMED(M, S, name) RS_SECOND(RS_WHEN_EMPTY_##name, M, )(S, name)
#define RS_WHEN_EMPTY_ , RS_NOTHING
#define RS_SECOND(...) RS_SECOND_OF(__VA_ARGS__)
#define RS_SECOND_OF(first, second, ...) second
#define RS_NOTHING(S, name)
