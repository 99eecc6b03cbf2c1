// What kernels commonly take from C++'s standard library. The run-time compilers each have other scraps of it, so
// this one has a name of its own.

// clang-format off
namespace dew_std {

using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::ptrdiff_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::size_t; using ::uintptr_t;
using ::abs; using ::fabs; using ::floor; using ::ceil; using ::round; using ::trunc; using ::rint; using ::fmod;
using ::fmin; using ::fmax; using ::fma; using ::copysign; using ::sqrt; using ::cbrt; using ::hypot; using ::pow;
using ::exp; using ::exp2; using ::expm1; using ::log; using ::log2; using ::log10; using ::log1p;
using ::sin; using ::cos; using ::tan; using ::asin; using ::acos; using ::atan; using ::atan2;
using ::sinh; using ::cosh; using ::tanh; using ::erf; using ::erfc; using ::lgamma; using ::tgamma;
using ::ldexp; using ::frexp; using ::isnan; using ::isinf; using ::isfinite; using ::signbit;
using ::nearbyint; using ::memcpy; using ::memset; using ::printf;
typedef decltype(nullptr) nullptr_t;
// clang-format on

template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    __device__ constexpr operator T() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class A, class B> struct is_same : false_type {};
template <class A> struct is_same<A, A> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;

template <class T> struct type_identity { typedef T type; };
template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : type_identity<T> {};
template <bool, class A, class B> struct conditional : type_identity<A> {};
template <class A, class B> struct conditional<false, A, B> : type_identity<B> {};
template <class T> struct remove_reference : type_identity<T> {};
template <class T> struct remove_reference<T &> : type_identity<T> {};
template <class T> struct remove_reference<T &&> : type_identity<T> {};
template <class T> struct remove_const : type_identity<T> {};
template <class T> struct remove_const<const T> : type_identity<T> {};
template <class T> struct remove_cv : remove_const<T> {};
template <class T> struct remove_cv<volatile T> : remove_const<T> {};
template <bool Holds, class T = void> using enable_if_t = typename enable_if<Holds, T>::type;
template <bool Holds, class A, class B> using conditional_t = typename conditional<Holds, A, B>::type;
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> using remove_cv_t = typename remove_cv<T>::type;

template <class T, class... Types> constexpr bool dew_is_among = (is_same_v<remove_cv_t<T>, Types> || ...);
template <class T> constexpr bool is_floating_point_v = dew_is_among<T, float, double>;
template <class T>
constexpr bool is_unsigned_v =
    dew_is_among<T, bool, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>;
template <class T>
constexpr bool is_signed_v = dew_is_among<T, char, signed char, short, int, long, long long, float, double>;
template <class T> constexpr bool is_arithmetic_v = is_signed_v<T> || is_unsigned_v<T>;
template <class T> constexpr bool is_integral_v = is_arithmetic_v<T> && !is_floating_point_v<T>;
template <class T> struct is_floating_point : bool_constant<is_floating_point_v<T>> {};
template <class T> struct is_unsigned : bool_constant<is_unsigned_v<T>> {};
template <class T> struct is_signed : bool_constant<is_signed_v<T>> {};
template <class T> struct is_arithmetic : bool_constant<is_arithmetic_v<T>> {};
template <class T> struct is_integral : bool_constant<is_integral_v<T>> {};

template <class T> struct is_pointer : false_type {};
template <class T> struct is_pointer<T *> : true_type {};
template <class T> constexpr bool is_pointer_v = is_pointer<T>::value;

template <class T> __device__ constexpr remove_reference_t<T> &&move(T &&value) {
    return static_cast<remove_reference_t<T> &&>(value);
}
template <class T> __device__ constexpr T &&forward(remove_reference_t<T> &value) { return static_cast<T &&>(value); }
template <class T> __device__ constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <class T> __device__ constexpr const T &clamp(const T &x, const T &low, const T &high) {
    return x < low ? low : high < x ? high : x;
}

template <class T, class = void> struct numeric_limits;
template <class T> struct numeric_limits<T, enable_if_t<is_integral_v<T>>> {
    static constexpr bool is_signed = is_signed_v<T>, is_integer = true;
    static constexpr int digits = 8 * sizeof(T) - is_signed;
    __device__ static constexpr T max() { return T(~0ull >> (64 - digits)); }
    __device__ static constexpr T min() { return is_signed ? -max() - 1 : 0; }
    __device__ static constexpr T lowest() { return min(); }
};
template <class T> struct numeric_limits<T, enable_if_t<is_floating_point_v<T>>> {
    static constexpr bool is_signed = true, is_integer = false, has_infinity = true;
    static constexpr int digits = sizeof(T) == 4 ? 24 : 53;
    __device__ static constexpr T max() { return T(sizeof(T) == 4 ? FLT_MAX : DBL_MAX); }
    __device__ static constexpr T min() { return T(sizeof(T) == 4 ? FLT_MIN : DBL_MIN); }
    __device__ static constexpr T lowest() { return -max(); }
    __device__ static constexpr T epsilon() { return T(sizeof(T) == 4 ? FLT_EPSILON : DBL_EPSILON); }
    __device__ static T infinity() { return INFINITY; }
    __device__ static T quiet_NaN() { return NAN; }
};

} // namespace dew_std

#define std dew_std
