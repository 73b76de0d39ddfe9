<library path="ur5e_ik_stream_controller">
  <class name="ur5e_ik/StreamController" type="ur5e_ik::StreamController"
         base_class_type="controller_interface::ControllerInterface">
    <description>Plays the commands of the ur5e_ik node at the hardware's rate, and stops the arm if they end.</description>
  </class>
</library>
