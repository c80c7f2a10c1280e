package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;

import dev.ranksum.device.Event;
import dev.ranksum.device.support.ResourceOwner;
import jcuda.driver.CUevent;
import jcuda.driver.JCudaDriver;

/** A CUevent that keeps time. */
final class CudaEvent implements Event {
  private final CUevent event = new CUevent();
  private final ResourceOwner.Lease lease;

  CudaEvent(ResourceOwner owner) {
    check(JCudaDriver.cuEventCreate(event, 0), "cuEventCreate");
    lease = owner.lease(() -> check(JCudaDriver.cuEventDestroy(event), "cuEventDestroy"));
  }

  CUevent event() {
    lease.requireOpen("the event");
    return event;
  }

  @Override
  public boolean hasHappened() {
    return CudaErrors.isDone(JCudaDriver.cuEventQuery(event()), "work on the GPU");
  }

  @Override
  public double microsSince(Event start) {
    float[] millis = new float[1];
    int result = JCudaDriver.cuEventElapsedTime(millis, ((CudaEvent) start).event(), event());
    if (!CudaErrors.isDone(result, "cuEventElapsedTime")) {
      throw new IllegalStateException("the event has not happened");
    }
    return millis[0] * 1e3;
  }

  @Override
  public void close() {
    lease.close();
  }
}
