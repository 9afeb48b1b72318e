<?xml version="1.0" encoding="UTF-8"?>
<!-- A service that has not discovered its new client yet waits so long for that, and then drops its
     response. The default of 0.1 s is too short for a busy machine. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <!-- Over shared memory, a process that takes the port of one that was killed may never hear anything. -->
  <participant profile_name="loopback" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <max_blocking_time><sec>10</sec></max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
