package dev.convene.runtime.launch.link;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What a new Node reads on its stdin, or else in a private file: the pool's secret, and where and
 * how long to listen for its parent. The secret is sent in no other way.
 */
@SuppressWarnings("ArrayRecordComponent")
public record ListenSettings(
    byte[] secret, Optional<String> iface, List<Integer> ports, Duration startTimeout) {}
