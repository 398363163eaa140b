package dev.convene.pmix.data;

/** A name that was looked up: who published it, and its value. */
public record Published(Proc owner, String name, Value value) {}
