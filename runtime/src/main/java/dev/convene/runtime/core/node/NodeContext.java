package dev.convene.runtime.core.node;

import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Platform;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** What a Node gives each of its jobs. */
record NodeContext(
    Platform platform,
    NodeConfig config,
    Exchange exchange,
    int port,
    Consumer<Message> parent,
    BiConsumer<Integer, Message> children) {}
