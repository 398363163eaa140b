package dev.convene.trace.model;

import dev.convene.ranklog.log.CallCategory;

/** A call or a region, under one number for all ranks. */
public record CallName(int number, String text, CallCategory category) {}
