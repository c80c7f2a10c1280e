package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_BUS_ID;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.MemorySpeed;
import dev.ranksum.device.NativeLibraries;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/**
 * One GPU's primary context, which NCCL and cuBLAS also use, and its modules. All ranks of this
 * process share it, and it lasts as long as the process.
 */
final class Gpu {
  private static final int ATTRIBUTE_MPS_ENABLED = 133;
  private static final int P2P_NATIVE_ATOMICS = 3;
  private static final Map<Integer, Gpu> OPEN = new ConcurrentHashMap<>();

  private final CUdevice device = new CUdevice();
  private final CUcontext context = new CUcontext();
  private final Map<String, CUmodule> modules = new HashMap<>();
  private final DeviceInfo info;

  static Gpu of(int ordinal) {
    return OPEN.computeIfAbsent(ordinal, Gpu::new);
  }

  private Gpu(int ordinal) {
    check(JCudaDriver.cuDeviceGet(device, ordinal), "opening GPU " + ordinal);
    check(JCudaDriver.cuDevicePrimaryCtxRetain(context, device), "opening GPU " + ordinal);
    info =
        new DeviceInfo(
            DeviceKind.CUDA,
            ordinal,
            name(),
            uuidOf(device),
            attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
            underMps());
  }

  DeviceInfo info() {
    return info;
  }

  MemorySpeed memorySpeed() {
    long kilohertz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    // The bus carries data on both edges of the clock.
    long bytesPerCycle = 2L * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / Byte.SIZE;
    return new MemorySpeed(
        attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE), kilohertz * bytesPerCycle / 1000);
  }

  String pciAddress() {
    return "%04x:%02x:%02x"
        .formatted(
            attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
            attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
            attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
  }

  void makeCurrent() {
    check(JCudaDriver.cuCtxSetCurrent(context), "cuCtxSetCurrent");
  }

  synchronized CUmodule module(String name) {
    return modules.computeIfAbsent(name, Gpu::loadModule);
  }

  long addressOf(String module, String symbol) {
    CUdeviceptr address = new CUdeviceptr();
    check(
        JCudaDriver.cuModuleGetGlobal(address, new long[1], module(module), symbol),
        "loading " + symbol + " of cuda/" + module + ".cu");
    return Handles.of(address);
  }

  private static CUmodule loadModule(String name) {
    String file = NativeLibraries.file("ranksum-" + name + ".fatbin").toString();
    CUmodule module = new CUmodule();
    check(JCudaDriver.cuModuleLoad(module, file), "loading " + file);
    return module;
  }

  /** Lets this GPU, which is current, address the memory of another in this process. */
  void reach(Gpu peer) {
    if (peer.info.ordinal() == info.ordinal()) {
      return;
    }
    int[] possible = new int[1];
    check(
        JCudaDriver.cuDeviceCanAccessPeer(possible, device, peer.device), "cuDeviceCanAccessPeer");
    if (possible[0] == 0) {
      throw noPeerAccess();
    }
    int result = JCudaDriver.cuCtxEnablePeerAccess(peer.context, 0);
    if (result != CudaErrors.PEER_ACCESS_ALREADY_ENABLED) {
      check(result, "cuCtxEnablePeerAccess");
    }
  }

  static RanksumException noPeerAccess() {
    return RanksumException.unfit(
        "the driver offers no peer access between these GPUs",
        "`nvidia-smi topo -p2p r` shows which have it");
  }

  /** False for a GPU that this process does not see, since the driver cannot be asked. */
  boolean hasAtomicsOn(String uuid) {
    if (uuid.equals(info.uuid())) {
      return true;
    }
    for (int ordinal = 0; ordinal < CudaDriver.deviceCount(); ordinal++) {
      CUdevice peer = new CUdevice();
      check(JCudaDriver.cuDeviceGet(peer, ordinal), "cuDeviceGet");
      if (uuidOf(peer).equals(uuid)) {
        int[] has = new int[1];
        int result = JCudaDriver.cuDeviceGetP2PAttribute(has, P2P_NATIVE_ATOMICS, device, peer);
        return result == CUresult.CUDA_SUCCESS && has[0] != 0;
      }
    }
    return false;
  }

  private String name() {
    byte[] name = new byte[256];
    check(JCudaDriver.cuDeviceGetName(name, name.length, device), "cuDeviceGetName");
    return new String(name, UTF_8).replaceFirst("(?s)\\x00.*", "");
  }

  /** The second version of the call tells MIG instances apart. */
  private static String uuidOf(CUdevice device) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment uuid = arena.allocate(16);
      check(
          CudaDriver.library()
              .function("cuDeviceGetUuid_v2")
              .callInt(uuid.address(), Handles.of(device)),
          "cuDeviceGetUuid");
      ByteBuffer halves = ByteBuffer.wrap(uuid.toArray(JAVA_BYTE));
      return "GPU-" + new UUID(halves.getLong(), halves.getLong());
    }
  }

  private int attribute(int which) {
    int[] value = new int[1];
    check(JCudaDriver.cuDeviceGetAttribute(value, which, device), "cuDeviceGetAttribute");
    return value[0];
  }

  /** Drivers before CUDA 12.3 cannot tell; for them the launcher's setting is the best sign. */
  private boolean underMps() {
    int[] enabled = new int[1];
    int result = JCudaDriver.cuDeviceGetAttribute(enabled, ATTRIBUTE_MPS_ENABLED, device);
    return result == CUresult.CUDA_SUCCESS
        ? enabled[0] != 0
        : System.getenv("CUDA_MPS_PIPE_DIRECTORY") != null;
  }
}
