<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.convene</groupId>
    <artifactId>convene</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>convene-comm</artifactId>
  <description>Message passing for JVM ranks, with no native code.</description>

  <properties>
    <api.absent>false</api.absent>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-pmix</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-ranklog</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
