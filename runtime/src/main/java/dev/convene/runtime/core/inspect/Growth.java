package dev.convene.runtime.core.inspect;

import java.util.List;

/**
 * What has become of the hosts that a pool was asked to add.
 *
 * @param joined the names of those that are up now
 * @param present the names of those that were up before, and are unchanged
 * @param failures why each of the others has not joined
 */
public record Growth(List<String> joined, List<String> present, List<String> failures) {}
