package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Collections;

/**
 * A C function whose arguments are all integers or pointers. On 64-bit Linux each of those takes
 * one register or stack slot and surplus ones are ignored, so one linked signature serves every
 * such function, and start-up does not pay for linking dozens.
 */
public record NativeFunction(MemorySegment entry) {
  private static final int SLOTS = 12;
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, Collections.nCopies(SLOTS, JAVA_LONG).toArray(MemoryLayout[]::new)));

  /** Calls a function that returns an {@code int}. */
  public int callInt(long... arguments) {
    return (int) call(arguments);
  }

  /** Calls a function that returns a C string; a null pointer gives the empty string. */
  public String callString(long... arguments) {
    return stringAt(call(arguments));
  }

  /** Calls a function that returns nothing. */
  public void run(long... arguments) {
    long _ = call(arguments);
  }

  /** Calls a function that returns a pointer or a 64-bit integer. */
  public long call(long... arguments) {
    if (arguments.length > SLOTS) {
      throw new IllegalArgumentException(arguments.length + " arguments are too many");
    }
    long[] a = Arrays.copyOf(arguments, SLOTS);
    return callDirect(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
  }

  /** As {@link #call}, allocating nothing. Pass 0 for the arguments that the function lacks. */
  public long callDirect(
      long a,
      long b,
      long c,
      long d,
      long e,
      long f,
      long g,
      long h,
      long i,
      long j,
      long k,
      long l) {
    try {
      return (long) CALL.invokeExact(entry, a, b, c, d, e, f, g, h, i, j, k, l);
    } catch (Throwable t) {
      throw new IllegalStateException("a native call failed", t);
    }
  }

  /** The C string at this address; the empty string for a null pointer. */
  public static String stringAt(long address) {
    return address == 0
        ? ""
        : MemorySegment.ofAddress(address).reinterpret(Integer.MAX_VALUE).getString(0);
  }

  /** Java's side of a C function of up to three integers or pointers. It must not throw. */
  public interface Callback {
    long call(long a, long b, long c);
  }

  /** The address at which C can call {@code callback}, for as long as the arena lasts. */
  public static long entryOf(Callback callback, Arena arena) {
    FunctionDescriptor signature =
        FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    try {
      MethodHandle call =
          MethodHandles.lookup().findVirtual(Callback.class, "call", signature.toMethodType());
      return Linker.nativeLinker().upcallStub(call.bindTo(callback), signature, arena).address();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Callback has no call", e);
    }
  }
}
