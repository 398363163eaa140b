<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.convene</groupId>
    <artifactId>convene</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>convene-ranklog</artifactId>
  <description>What a rank knows of its communicators, and the records of its log.</description>

  <dependencies>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-buffer</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
