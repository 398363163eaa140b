package dev.convene.interop.release;

import static dev.convene.interop.fixture.Io.unchecked;

import dev.convene.interop.fixture.Checkout;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The public API of the installed modules, as one line for each declaration. */
final class Api {
  private static final ModuleFinder MODULES = ModuleFinder.of(Checkout.INSTALLED.resolve("lib"));

  private Api() {}

  static List<Class<?>> classes(String module) {
    ModuleReference found = MODULES.find("dev.convene." + module).orElseThrow();
    Set<String> exported =
        found.descriptor().exports().stream()
            .filter(each -> !each.isQualified())
            .map(ModuleDescriptor.Exports::source)
            .collect(Collectors.toSet());
    return unchecked(
        () -> {
          try (ModuleReader reader = found.open()) {
            return reader
                .list()
                .filter(file -> file.endsWith(".class") && !file.endsWith("-info.class"))
                .<Class<?>>map(Api::load)
                .filter(type -> exported.contains(type.getPackageName()) && isVisible(type))
                .toList();
          }
        });
  }

  /** Members that come from a hidden superclass count as the type's own. */
  static Stream<String> declarations(Class<?> type) {
    Stream<Type> supertypes =
        Stream.concat(
            Stream.ofNullable(type.getSuperclass())
                .filter(parent -> parent != Object.class && isVisible(parent))
                .map(_ -> type.getGenericSuperclass()),
            Stream.of(type.getGenericInterfaces()));
    Stream<String> members =
        Stream.<Member[]>of(type.getConstructors(), type.getMethods(), type.getFields())
            .flatMap(Stream::of)
            .filter(member -> !member.isSynthetic())
            .filter(
                member ->
                    member.getDeclaringClass() == type || !isVisible(member.getDeclaringClass()))
            .map(Api::signature)
            .filter(
                text ->
                    !text.matches(
                        ".* (toString\\(\\)|hashCode\\(\\)|equals\\(java.lang.Object\\))"));
    return Stream.of(
            Stream.of(
                type.toGenericString().replace(type.getName(), "").replace("public ", "").strip()),
            supertypes.map(parent -> "is " + parent.getTypeName()),
            members)
        .flatMap(lines -> lines)
        .map(line -> type.getName() + ": " + line);
  }

  /** A method that moves to a supertype, or a class put above a class, breaks no program. */
  static Stream<String> inherited(Class<?> type) {
    return Stream.concat(
            Stream.<Class<?>>iterate(type.getSuperclass(), Objects::nonNull, Class::getSuperclass)
                .map(parent -> "is " + parent.getTypeName()),
            Stream.of(type.getMethods()).map(Api::signature))
        .map(line -> type.getName() + ": " + line);
  }

  private static String signature(Member member) {
    String whole =
        member instanceof Executable code
            ? code.toGenericString()
            : ((Field) member).toGenericString();
    return whole
        .replace(member.getDeclaringClass().getName() + ".", "")
        .replaceAll("\\b(public|final|synchronized) ", "");
  }

  static boolean isVisible(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
  }

  private static Class<?> load(String file) {
    String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
    try {
      return Class.forName(name, false, Api.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new AssertionError("the tests' class path lacks an installed class", e);
    }
  }
}
