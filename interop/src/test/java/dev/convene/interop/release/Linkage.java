package dev.convene.interop.release;

import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ResolvedModule;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * All that a compiled class can rely on in an installation's exported packages: the descriptors by
 * which the JVM links, the supertypes, the values of constants, and the places of enums' constants.
 */
final class Linkage {
  private static final List<String> MODULES =
      List.of("dev.convene.buffer", "dev.convene.pmix", "dev.convene.comm", "dev.convene.runtime");

  private final Set<String> facts = new TreeSet<>();

  private Linkage() {}

  static Set<String> of(Path installation) throws IOException, ClassNotFoundException {
    ModuleLayer boot = ModuleLayer.boot();
    ModuleFinder jars = ModuleFinder.of(installation.resolve("lib"));
    ModuleLayer layer =
        boot.defineModulesWithOneLoader(
            boot.configuration().resolve(jars, ModuleFinder.of(), MODULES),
            ClassLoader.getPlatformClassLoader());
    Linkage linkage = new Linkage();
    for (ResolvedModule resolved : layer.configuration().modules()) {
      Module module = layer.findModule(resolved.name()).orElseThrow();
      try (ModuleReader reader = resolved.reference().open()) {
        for (String file : reader.list().filter(name -> name.matches("[^-]*\\.class")).toList()) {
          String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
          if (module.isExported(name.substring(0, name.lastIndexOf('.')))) {
            linkage.add(Class.forName(name, false, module.getClassLoader()));
          }
        }
      }
      for (ModuleDescriptor.Requires needed : module.getDescriptor().requires()) {
        if (needed.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE)) {
          linkage.facts.add(module + " passes on " + needed.name());
        }
      }
    }
    return linkage.facts;
  }

  private void add(Class<?> type) {
    if (!Api.isVisible(type)) {
      return;
    }
    String owner = (type.isInterface() ? "interface " : "class ") + type.getName() + ": ";
    addSupertypes(owner, type);
    for (Constructor<?> constructor : type.getConstructors()) {
      facts.add(owner + "new " + descriptor(void.class, constructor.getParameterTypes()));
    }
    Set<String> unimplemented = new TreeSet<>();
    for (Method method : type.getMethods()) {
      String name =
          method.getName() + descriptor(method.getReturnType(), method.getParameterTypes());
      facts.add(owner + Modifier.toString(method.getModifiers() & Modifier.STATIC) + " " + name);
      if (Modifier.isAbstract(method.getModifiers())) {
        unimplemented.add(name);
      }
    }
    if (type.isInterface() && !type.isSealed()) {
      facts.add(owner + "a user implements " + unimplemented);
    }
    for (Field field : type.getFields()) {
      facts.add(owner + field.getName() + " " + field.getType().getName() + " " + valueOf(field));
    }
  }

  private void addSupertypes(String owner, Class<?> type) {
    if (Api.isVisible(type)) {
      facts.add(owner + "is " + type.getName());
    }
    if (type.getSuperclass() != null) {
      addSupertypes(owner, type.getSuperclass());
    }
    for (Class<?> parent : type.getInterfaces()) {
      addSupertypes(owner, parent);
    }
  }

  private static String descriptor(Class<?> result, Class<?>[] parameters) {
    return MethodType.methodType(result, parameters).toMethodDescriptorString();
  }

  @SuppressWarnings("EnumOrdinal") // A program may have stored one.
  private static Object valueOf(Field field) {
    try {
      if (field.isEnumConstant()) {
        return ((Enum<?>) field.get(null)).ordinal();
      }
      return field.getType().isPrimitive() || field.getType() == String.class
          ? field.get(null)
          : "";
    } catch (IllegalAccessException e) {
      throw new LinkageError(field + " cannot be read", e);
    }
  }
}
