package dev.convene.runtime.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the compiler has made of a source file. One rank hands it to the others as bytes, which only
 * the same build reads, during the same job.
 *
 * @param messages the compiler's errors and warnings
 * @param root the directory of the unnamed package, where other sources and resources are
 * @param topLevel the names of the file's top-level classes, in order
 * @param classes the class files, by their binary names
 */
record Compilation(
    boolean passed,
    String messages,
    String root,
    List<String> topLevel,
    Map<String, byte[]> classes) {

  byte[] toBytes() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeBoolean(passed);
    writeBlock(out, messages.getBytes(UTF_8));
    out.writeUTF(root);
    out.writeInt(topLevel.size());
    for (String name : topLevel) {
      out.writeUTF(name);
    }
    out.writeInt(classes.size());
    for (Map.Entry<String, byte[]> file : classes.entrySet()) {
      out.writeUTF(file.getKey());
      writeBlock(out, file.getValue());
    }
    return bytes.toByteArray();
  }

  static Compilation of(byte[] bytes) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    boolean passed = in.readBoolean();
    String messages = new String(in.readNBytes(in.readInt()), UTF_8);
    String root = in.readUTF();
    List<String> topLevel = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      topLevel.add(in.readUTF());
    }
    Map<String, byte[]> classes = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      classes.put(in.readUTF(), in.readNBytes(in.readInt()));
    }
    return new Compilation(passed, messages, root, topLevel, classes);
  }

  private static void writeBlock(DataOutputStream out, byte[] block) throws IOException {
    out.writeInt(block.length);
    out.write(block);
  }
}
