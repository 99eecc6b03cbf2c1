
// Only the compiler knows what a parameter's type is, behind typedefs and macros. So each kernel gets a companion,
// which writes out how many parameters it has and then a PortableParameter for each, as portable.h lays down.

namespace dew_portable {

enum kind { is_other, is_void, is_bool, is_signed, is_unsigned, is_float, is_pointer, is_function };

template <unsigned Kind, unsigned Count, unsigned Size, unsigned Alignment> struct facts {
    enum : unsigned { kind = Kind, count = Count, size = Size, alignment = Alignment, constant = 0 };
};
template <class T, unsigned Kind, unsigned Count = 1> struct facts_of : facts<Kind, Count, sizeof(T), alignof(T)> {};

template <class T, class Same = T, bool Enum = __is_enum(T)> struct element : facts_of<T, is_other> {};
template <class T> struct element<T, T, true> : element<__underlying_type(T)> {};
template <class T>
struct element<T, typename vector<T>::type, false>
    : facts_of<T, element<typename vector<T>::component>::kind, vector<T>::count> {};
template <class T> constexpr kind pointer_kind = is_pointer;
template <class R, class... Parameters> constexpr kind pointer_kind<R(Parameters...)> = is_function;
template <class T> struct element<T *, T *, false> : facts_of<T *, pointer_kind<T>> {};
template <> struct element<void> : facts<is_void, 1, 1, 1> {};
template <> struct element<bool> : facts_of<bool, is_bool> {};
template <> struct element<char> : facts_of<char, is_signed> {};
template <> struct element<float> : facts_of<float, is_float> {};
template <> struct element<double> : facts_of<double, is_float> {};
#define DEW_INTEGERS(T) \
    template <> struct element<signed T> : facts_of<T, is_signed> {}; \
    template <> struct element<unsigned T> : facts_of<T, is_unsigned> {};
DEW_INTEGERS(char)
DEW_INTEGERS(short)
DEW_INTEGERS(int)
DEW_INTEGERS(long)
DEW_INTEGERS(long long)

template <class T> struct constant_target : T {
    enum : unsigned { constant = 1 };
};
template <class T, bool = true> struct if_complete : element<void> {};
template <class T> struct if_complete<T, (sizeof(T) > 0)> : element<T> {};
template <class T> struct target : if_complete<T> {};
template <class T> struct target<const T> : constant_target<target<T>> {};
template <class T> struct target<volatile T> : target<T> {};
template <class T> struct target<const volatile T> : target<const T> {};
template <class T, size_t N> struct target<T[N]> : target<T> {};
template <class T, size_t N> struct target<const T[N]> : target<const T> {};

template <class T> struct parameter : element<T> {
    enum : unsigned { pointer = 0 };
};
template <class T> struct parameter<T *> : target<T> {
    enum : unsigned { pointer = 1 };
};

template <class P> __device__ inline int write(unsigned *&out) {
    *out++ = P::pointer, *out++ = P::constant, *out++ = P::kind;
    *out++ = P::count, *out++ = P::size, *out++ = P::alignment;
    return 0;
}

template <class... Parameters> __device__ inline void describe(unsigned *out, unsigned room, void (*)(Parameters...)) {
    *out++ = sizeof...(Parameters);
    if (sizeof...(Parameters) > room) return;
    const int in_order[] = {0, write<parameter<Parameters>>(out)...};
    (void)in_order;
}

// The arguments of a template's instance. A plain kernel cannot spell out their types, and so takes them as one.
template <int Place, class T> struct argument { T value; };
template <class... Arguments> struct arguments : Arguments... {
    template <class Kernel> __device__ void pass_to(Kernel kernel) { kernel(this->Arguments::value...); }
};
template <class Done, class... Rest> struct numbered { typedef Done type; };
template <class... Done, class T, class... Rest>
struct numbered<arguments<Done...>, T, Rest...> : numbered<arguments<Done..., argument<sizeof...(Done), T>>, Rest...> {
};
template <class... Parameters>
__device__ typename numbered<arguments<>, Parameters...>::type arguments_of(void (*)(Parameters...));

} // namespace dew_portable

// A kernel is renamed, so that its C linkage clashes with no function of the vendor's.
#define DEW_JOIN(prefix, name) prefix##name
#define DEW_KERNEL(name) DEW_JOIN(dew_kernel_, name)
#define DEW_COMPANION(symbol, ...) \
    extern "C" __global__ void symbol(unsigned *dew_out, unsigned dew_room) { \
        dew_portable::describe(dew_out, dew_room, (__VA_ARGS__) nullptr); \
    }
#define DEW_SIGNATURE(name) DEW_COMPANION(DEW_JOIN(dew_signature_, name), decltype(&DEW_KERNEL(name)))
// A variable is described as a pointer to it would be.
#define DEW_VARIABLE(number, name) DEW_COMPANION(dew_variable_##number, void (*)(decltype(&name)))

#define DEW_NOTHING(...)
#define DEW_MENTION(...) true
#define DEW_TEMPLATE __device__ __attribute__((always_inline))
#define DEW_INSTANCE(name, bounds, ...) \
    extern "C" __global__ void bounds DEW_KERNEL(name)(decltype(dew_portable::arguments_of(&__VA_ARGS__)) dew_all) { \
        dew_all.pass_to([](auto &...dew_each) { __VA_ARGS__(dew_each...); }); \
    } \
    DEW_COMPANION(DEW_JOIN(dew_signature_, name), decltype(&__VA_ARGS__))
