package dev.ranksum.collective.user;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;

/** {@code java:CLASS}: a {@link Communicator} on the class path. */
public final class JavaBackend implements Backend {
  /** Registers this back end. */
  public static final class Provider extends BackendProvider {
    public Provider() {
      super(JavaBackend::new, "java:CLASS");
    }
  }

  private final String className;
  private final Constructor<? extends Communicator> constructor;

  private JavaBackend(String className) {
    this.className = className;
    try {
      constructor =
          Class.forName(className, false, Thread.currentThread().getContextClassLoader())
              .asSubclass(Communicator.class)
              .getDeclaredConstructor(Ranks.class, Device.class);
    } catch (ClassNotFoundException | NoClassDefFoundError _) {
      throw refusal("there is no such class. Put its directory or jar in RANKSUM_CLASSPATH");
    } catch (ClassCastException | NoSuchMethodException _) {
      throw refusal("it must implement Communicator, with a constructor (Ranks, Device)");
    }
    constructor.setAccessible(true);
  }

  @Override
  public String name() {
    return "java:" + className;
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    try {
      return constructor.newInstance(ranks, device);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException own ? own : new IllegalStateException(e);
    } catch (ReflectiveOperationException e) {
      throw refusal("it cannot be made: " + e);
    }
  }

  private RanksumException refusal(String why) {
    return RanksumException.badInput(name() + ": " + why);
  }
}
