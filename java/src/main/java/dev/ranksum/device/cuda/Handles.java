package dev.ranksum.device.cuda;

import java.lang.reflect.Constructor;
import jcuda.NativePointerObject;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;

/** Converts between JCuda's wrappers and the numbers inside them, which it hides. */
final class Handles {
  private static final CUdeviceptr NULL = new CUdeviceptr();

  private Handles() {}

  static long of(NativePointerObject wrapper) {
    return new Exposed(wrapper).value();
  }

  static CUdeviceptr pointer(long address) {
    return NULL.withByteOffset(address);
  }

  static CUstream stream(long handle) {
    try {
      Constructor<CUstream> constructor = CUstream.class.getDeclaredConstructor(long.class);
      constructor.setAccessible(true);
      return constructor.newInstance(handle);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JCuda cannot wrap a CUstream", e);
    }
  }

  private static final class Exposed extends NativePointerObject {
    Exposed(NativePointerObject wrapper) {
      super(wrapper);
    }

    long value() {
      return getNativePointer();
    }
  }
}
