package dev.convene.runtime.source;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The method that starts a class, as section 12.1.4 of the language specification chooses it. */
record MainMethod(Class<?> type, Method method) {
  static Optional<MainMethod> of(Class<?> type) {
    Method method = find(type, String[].class);
    method = method == null ? find(type) : method;
    return method == null ? Optional.empty() : Optional.of(new MainMethod(type, method));
  }

  /** Whether the method is static, or else an instance can be made for it. */
  boolean isCallable() {
    try {
      return isStatic()
          || (!Modifier.isAbstract(type.getModifiers())
              && !Modifier.isPrivate(type.getDeclaredConstructor().getModifiers()));
    } catch (NoSuchMethodException e) {
      return false;
    }
  }

  /** Throws what the program throws, without the frames that have called the program. */
  void call(String[] arguments) throws Throwable {
    try {
      Object instance = null;
      if (!isStatic()) {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        instance = constructor.newInstance();
      }
      method.setAccessible(true);
      method.invoke(
          instance, method.getParameterCount() == 0 ? new Object[0] : new Object[] {arguments});
    } catch (InvocationTargetException e) {
      Throwable thrown = e.getTargetException();
      StackTraceElement[] frames = thrown.getStackTrace();
      // The trace may be another thread's, or have been cut short.
      if (frames.length > 0
          && frames[frames.length - 1].getClassName().equals(SourceMain.class.getName())) {
        int own = Math.max(0, frames.length - e.getStackTrace().length);
        thrown.setStackTrace(Arrays.copyOf(frames, own));
      }
      throw thrown;
    }
  }

  private boolean isStatic() {
    return Modifier.isStatic(method.getModifiers());
  }

  private static @Nullable Method find(Class<?> type, Class<?>... parameters) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      Method declared = find(owner.getDeclaredMethods(), parameters);
      if (declared != null) {
        return declared;
      }
    }
    // The default method of an interface.
    return find(type.getMethods(), parameters);
  }

  private static @Nullable Method find(Method[] methods, Class<?>[] parameters) {
    for (Method method : methods) {
      if (method.getName().equals("main")
          && Arrays.equals(method.getParameterTypes(), parameters)
          && method.getReturnType() == void.class
          && !Modifier.isPrivate(method.getModifiers())) {
        return method;
      }
    }
    return null;
  }
}
