<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.convene</groupId>
    <artifactId>convene</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>convene-trace</artifactId>
  <description>Logs in, timeline and report out; and the C interposer that writes the logs.</description>

  <dependencies>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-ranklog</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
