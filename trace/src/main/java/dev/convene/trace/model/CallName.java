package dev.convene.trace.model;

import dev.convene.ranklog.log.CallCategory;

/** The name of a call or a region, with a number that is the same for all ranks. */
public record CallName(int number, String text, CallCategory category) {}
