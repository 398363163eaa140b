package dev.convene.runtime.node;

import dev.convene.runtime.exchange.Exchange;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Platform;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** What a Node gives each of its jobs. */
record Surroundings(
    Platform platform,
    Station station,
    Exchange exchange,
    int port,
    Consumer<Message> parent,
    BiConsumer<Integer, Message> children) {}
